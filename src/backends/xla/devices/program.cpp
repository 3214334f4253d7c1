#include "backends/xla/devices/program.h"

#include "dialects/tf_type/constants.h"

namespace skerry::xla {

std::string serializeModule(ModuleOp module) {
  embedWeights(module);
  std::string text;
  llvm::raw_string_ostream stream(text);
  module.print(stream, OpPrintingFlags().enableDebugInfo().assumeVerified());
  return text;
}

RankedTensorType programKeyType(MLIRContext *context) {
  return RankedTensorType::get(3, toElementType(context, DType::String));
}

} // namespace skerry::xla
