#include "export/custom_operator.h"

#include "dialects/table/table_op.h"
#include "dialects/tf/ops.h"
#include "dialects/tfl/model_attributes.h"
#include "export/node_def.h"

#include <flatbuffers/flexbuffers.h>

namespace skerry {

using proto::AttrValue;

/// A shape or a tensor has no form here, and is left out.
static void addToMap(flexbuffers::Builder &map, const char *key, const AttrValue &value) {
  auto addList = [&](const auto &items, auto add) {
    if (!items.empty())
      map.TypedVector(key, [&] { llvm::for_each(items, add); });
  };
  if (value.has_s())
    map.String(key, value.s());
  else if (value.has_i())
    map.Int(key, value.i());
  else if (value.has_f())
    map.Float(key, value.f());
  else if (value.has_b())
    map.Bool(key, value.b());
  else if (std::optional<DType> dtype =
               value.has_type() ? dtypeFromNumber(value.type()) : std::nullopt)
    map.Int(key, static_cast<int>(
                     formats::lite::tensorTypeOf(*dtype).value_or(tflite::TensorType::VARIANT)));
  addList(value.list().i(), [&](int64_t item) { map.Int(item); });
  addList(value.list().f(), [&](float item) { map.Float(item); });
  if (!value.list().s().empty())
    map.Vector(key, [&] {
      llvm::for_each(value.list().s(), [&](const std::string &item) { map.String(item); });
    });
}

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
  for (unsigned input = 0; input < op->getNumOperands(); ++input)
    node.add_input("");
  return makeOperator((isFlex ? "Flex" : "") + node.op(), [&](flexbuffers::Builder &options) {
    if (isFlex)
      options.Vector([&] {
        options.String(node.op());
        options.String(node.SerializeAsString());
      });
    else
      options.Map([&] {
        for (const proto::AttrEntry &attr : node.attr())
          addToMap(options, attr.key().c_str(), attr.value());
      });
  });
}

Expected<formats::lite::Operator> exportCustomOperator(Operation *op,
                                                       const TfliteExportOptions &options) {
  if (auto custom = dyn_cast<tfl::CustomOp>(op)) {
    auto version = op->getAttrOfType<IntegerAttr>(tfl::kCustomVersion);
    StringRef bytes = cast<tfl::ConstBytesAttr>(custom.getCustomOption()).getBytes();
    return formats::lite::Operator{
        .code = tflite::BuiltinOperator::CUSTOM,
        .version = version ? static_cast<int>(version.getValue().getLimitedValue()) : 1,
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
