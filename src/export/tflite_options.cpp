#include "export/tflite_options.h"

#include "dialects/tfl/ops.h"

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

SmallVector<formats::lite::Option, 0> exportOptions(TableOp op, const tfl::Builtin &builtin) {
  SmallVector<formats::lite::Option, 0> options;
  for (auto [slot, spec] : llvm::enumerate(op.getSpec().attrs))
    if (Attribute attr = op.getAttrOrDefault(slot))
      if (std::optional<OptionValue> value = exportValue(attr, spec))
        options.push_back({spec.name, std::move(*value)});
  if (!builtin.resultTypeOption.empty())
    options.push_back({builtin.resultTypeOption, exportType(op->getResults().back().getType())});
  return options;
}

} // namespace skerry
