#include "export/tflite_operator.h"

#include "dialects/tf/ops.h"
#include "dialects/tfl/builtin.h"
#include "dialects/tfl/ops.h"
#include "export/custom_operator.h"

#include "llvm/ADT/TypeSwitch.h"

namespace skerry {

using formats::lite::OptionValue;

static OptionValue exportType(Type type) {
  std::optional<tflite::TensorType> stored =
      formats::lite::tensorTypeOf(toDType(type).value_or(DType::Variant));
  return static_cast<int64_t>(stored.value_or(tflite::TensorType::VARIANT));
}

static std::optional<OptionValue> exportValue(Attribute attr, const AttrSpec &spec) {
  auto listOf = [&]<typename T>(ArrayAttr list, T, auto convert) -> OptionValue {
    std::vector<T> values;
    for (Attribute item : list)
      values.push_back(static_cast<T>(convert(item)));
    return values;
  };
  auto real = [](Attribute item) {
    return static_cast<float>(cast<FloatAttr>(item).getValueAsDouble());
  };
  auto integer = [](Attribute item) { return cast<IntegerAttr>(item).getValue().getSExtValue(); };
  return llvm::TypeSwitch<Attribute, std::optional<OptionValue>>(attr)
      .Case([](BoolAttr value) { return int64_t{value.getValue()}; })
      .Case<IntegerAttr>(integer)
      .Case<FloatAttr>(real)
      .Case([](StringAttr value) { return value.str(); })
      .Case([](tfl::MirrorPadAttr value) { return value.getMode().str(); })
      .Case([](TypeAttr value) { return exportType(value.getValue()); })
      .Case([&](ArrayAttr list) -> std::optional<OptionValue> {
        if (!spec.isList)
          return std::nullopt;
        return spec.kind == AttrKind::Float ? listOf(list, float{}, real)
                                            : listOf(list, int32_t{}, integer);
      })
      .Default(std::nullopt);
}

/// The attributes of `op`, under their own names.
static SmallVector<formats::lite::Option, 0> exportOptions(TableOp op,
                                                           const tfl::Builtin &builtin) {
  SmallVector<formats::lite::Option, 0> options;
  for (auto [slot, spec] : llvm::enumerate(op.getSpec().attrs))
    if (Attribute attr = op.getAttrOrDefault(slot))
      if (std::optional<OptionValue> value = exportValue(attr, spec))
        options.push_back({spec.name, std::move(*value)});
  if (!builtin.resultTypeOption.empty())
    options.push_back({builtin.resultTypeOption, exportType(op->getResults().back().getType())});
  return options;
}

/// The function that is all that `region` does.
static StringRef calleeOf(Region &region) {
  auto call = region.empty() || region.front().empty()
                  ? nullptr
                  : dyn_cast<func::CallOp>(region.front().front());
  bool isAll = call && call->getNextNode() == &region.front().back() &&
               llvm::equal(call.getOperands(), region.getArguments()) &&
               llvm::equal(call.getResults(), region.front().back().getOperands());
  return isAll ? call.getCallee() : "";
}

/// The functions that `op` runs, each with the field of its options that gives the subgraph.
static SmallVector<std::pair<StringRef, StringRef>> findCallees(Operation *op) {
  if (auto choice = dyn_cast<tf::IfOp>(op))
    return {{"then_subgraph_index", choice.getThenBranch().getRootReference()},
            {"else_subgraph_index", choice.getElseBranch().getRootReference()}};
  if (isa<tfl::WhileOp>(op))
    return {{"cond_subgraph_index", calleeOf(op->getRegion(0))},
            {"body_subgraph_index", calleeOf(op->getRegion(1))}};
  if (auto once = dyn_cast<tfl::CallOnceOp>(op))
    return {{"init_subgraph_index", once.getSessionInitFunction()}};
  return {};
}

Expected<ExportedOperator> exportOperator(Operation *op, const SubgraphIndices &subgraphs) {
  ExportedOperator exported;
  if (const tfl::Builtin *builtin = tfl::Builtin::of(op)) {
    const tfl::Version &version = builtin->versionFor(TableOp(op));
    exported = {{.code = builtin->code,
                 .version = version.number,
                 .optionsTable = builtin->options,
                 .options = exportOptions(TableOp(op), *builtin)},
                version.runtime};
  } else if (isa<tf::IfOp>(op)) {
    exported = {
        {.code = tflite::BuiltinOperator::IF, .optionsTable = tflite::BuiltinOptions::IfOptions},
        "1.15.0"};
  } else if (tf::isTfOp(op)) {
    exported.op = SKERRY_TRY(exportCustomOperator(op));
  } else {
    return fail("{0} is not an op of TFLite\nLower it first.", op->getName().getStringRef());
  }
  for (auto [field, function] : findCallees(op)) {
    if (!subgraphs.contains(function))
      return fail("it does not call functions of the module\nOutline its regions first.");
    exported.op.options.push_back({field, subgraphs.lookup(function)});
  }
  return exported;
}

} // namespace skerry
