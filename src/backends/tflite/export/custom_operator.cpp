#include "backends/tflite/export/custom_operator.h"

#include "backends/tensorflow/export/node_def.h"
#include "backends/tflite/export/custom_options.h"
#include "dialects/table/table_op.h"
#include "dialects/tf/ops.h"
#include "dialects/tfl/ops.h"

#include <flatbuffers/flexbuffers.h>

namespace skerry {

static formats::lite::Operator makeOperator(StringRef code,
                                            function_ref<void(flexbuffers::Builder &)> addOptions) {
  flexbuffers::Builder options;
  addOptions(options);
  options.Finish();
  return {.code = tflite::BuiltinOperator::CUSTOM,
          .customCode = code.str(),
          .customOptions = options.GetBuffer()};
}

static Expected<formats::lite::Operator> exportNode(Operation *op, bool isFlex) {
  proto::NodeDef node = SKERRY_TRY(exportNodeDef(op, /*style=*/nullptr));
  if (!isFlex)
    return formats::lite::Operator{.code = tflite::BuiltinOperator::CUSTOM,
                                   .customCode = node.op(),
                                   .customOptions = SKERRY_TRY(exportCustomOptions(node))};
  for (unsigned input = 0; input < op->getNumOperands(); ++input)
    node.add_input("");
  return makeOperator("Flex" + node.op(), [&](flexbuffers::Builder &options) {
    options.Vector([&] {
      options.String(node.op());
      options.String(node.SerializeAsString());
    });
  });
}

Expected<formats::lite::Operator> exportCustomOperator(Operation *op,
                                                       const TfliteExportOptions &options) {
  if (auto custom = dyn_cast<tfl::CustomOp>(op)) {
    StringRef bytes = cast<tfl::ConstBytesAttr>(custom.getCustomOption()).getBytes();
    return formats::lite::Operator{.code = tflite::BuiltinOperator::CUSTOM,
                                   .customCode = custom.getCustomCode().str(),
                                   .customOptions = {bytes.begin(), bytes.end()}};
  }
  if (auto verify = dyn_cast<tfl::NumericVerifyOp>(op))
    return makeOperator("NumericVerify", [&](flexbuffers::Builder &map) {
      map.Map([&] {
        map.Float("tolerance", verify.getTolerance());
        map.Bool("log_if_failed", verify.getLogIfFailed());
      });
    });
  if (isa<tfl::CustomTfOp>(op))
    op = &op->getRegion(0).front().front();
  if (!tf::isTfOp(op) || op->getNumRegions() != 0)
    return fail("{0} is not an op of TFLite\nLower it first.", op->getName().getStringRef());
  bool isFlex = options.allowsFlex && op->isRegistered();
  if (!isFlex && !options.allowsCustom)
    return fail("{0} is no builtin op\nLower it first, or allow {1} ops.",
                op->getName().getStringRef(), op->isRegistered() ? "Flex" : "custom");
  return exportNode(op, isFlex);
}

} // namespace skerry
