#include "backends/tflite/quantize/custom_ops.h"

#include "dialects/tfl/ops.h"

#include "llvm/ADT/StringExtras.h"

namespace skerry::quantize {

CustomOpSettings::CustomOpSettings(StringRef option) {
  for (StringRef entry : llvm::split(option, ','))
    settings[entry.split('=').first] = entry.split('=').second;
}

StringRef CustomOpSettings::find(Operation *op) const {
  auto custom = dyn_cast<tfl::CustomOp>(op);
  auto entry = custom ? settings.find(custom.getCustomCode()) : settings.end();
  return entry == settings.end() ? StringRef() : entry->second;
}

SmallVector<unsigned> CustomOpSettings::findOperands(Operation *op) const {
  SmallVector<unsigned> operands;
  for (StringRef word : llvm::split(find(op), '-'))
    if (unsigned index = 0; llvm::to_integer(word, index) && index < op->getNumOperands())
      operands.push_back(index);
  return operands;
}

} // namespace skerry::quantize
