#include "backends/tflite/quantize/layer_names.h"

#include "dialects/node_names.h"
#include "dialects/tfl/builtin.h"
#include "dialects/tfl/model_attributes.h"

namespace skerry::quantize {

StringRef findOperatorName(Operation *op) {
  const tfl::Builtin *builtin = tfl::Builtin::of(op);
  return builtin ? tflite::EnumNameBuiltinOperator(builtin->code) : "";
}

std::string findLayerName(Operation *op) {
  std::optional<StringRef> name =
      op->getNumResults() ? tfl::findTensorName(op->getResult(0)) : std::nullopt;
  return name.value_or(getNodeName(op->getLoc())).str();
}

} // namespace skerry::quantize
