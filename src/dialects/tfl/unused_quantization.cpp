#include "dialects/tfl/unused_quantization.h"

namespace skerry::tfl {

using formats::lite::Quantization;

constexpr StringRef kScale = "scale", kZeroPoint = "zero_point", kAxis = "quantized_dimension",
                    kMin = "min", kMax = "max";

static bool isEmpty(const Quantization &tensor) {
  return tensor.scales.empty() && tensor.zeroPoints.empty() && tensor.axis == 0 &&
         tensor.min.empty() && tensor.max.empty();
}

static Attribute encode(Builder builder, const Quantization &tensor) {
  NamedAttrList fields;
  auto add = [&]<typename T>(StringRef name, const std::vector<T> &list) {
    if (!list.empty())
      fields.set(name, mlir::detail::DenseArrayAttrImpl<T>::get(builder.getContext(), list));
  };
  add(kScale, tensor.scales);
  add(kZeroPoint, tensor.zeroPoints);
  add(kMin, tensor.min);
  add(kMax, tensor.max);
  if (tensor.axis != 0)
    fields.set(kAxis, builder.getI32IntegerAttr(tensor.axis));
  return fields.getDictionary(builder.getContext());
}

static Quantization decode(Attribute attr) {
  Quantization tensor;
  auto fields = dyn_cast<DictionaryAttr>(attr);
  if (!fields)
    return tensor;
  auto read = [&]<typename T>(StringRef name, std::vector<T> &list) {
    if (auto stored = fields.getAs<mlir::detail::DenseArrayAttrImpl<T>>(name))
      list = stored.asArrayRef().vec();
  };
  read(kScale, tensor.scales);
  read(kZeroPoint, tensor.zeroPoints);
  read(kMin, tensor.min);
  read(kMax, tensor.max);
  if (auto axis = fields.getAs<IntegerAttr>(kAxis))
    tensor.axis = static_cast<int32_t>(axis.getValue().sextOrTrunc(32).getSExtValue());
  return tensor;
}

Attribute encodeUnusedQuantization(Builder builder, ArrayRef<Quantization> tensors) {
  if (llvm::all_of(tensors, isEmpty))
    return nullptr;
  return builder.getArrayAttr(llvm::map_to_vector(
      tensors, [&](const Quantization &each) { return encode(builder, each); }));
}

SmallVector<Quantization, 0> decodeUnusedQuantization(Attribute attr) {
  auto list = dyn_cast_if_present<ArrayAttr>(attr);
  return list ? llvm::map_to_vector<0>(list, decode) : SmallVector<Quantization, 0>();
}

} // namespace skerry::tfl
