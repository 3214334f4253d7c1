#include "dialects/tf_type/types.h"

#include "mlir/Dialect/Quant/IR/QuantTypes.h"

namespace skerry {

using tf_type::NamedType;

Type toElementType(MLIRContext *context, DType dtype) {
  unsigned bits = bitWidthOf(dtype);
  switch (dtype) {
  case DType::F16:
    return Float16Type::get(context);
  case DType::BF16:
    return BFloat16Type::get(context);
  case DType::F32:
    return Float32Type::get(context);
  case DType::F64:
    return Float64Type::get(context);
  case DType::F8E5M2:
    return Float8E5M2Type::get(context);
  case DType::F8E4M3FN:
    return Float8E4M3FNType::get(context);
  case DType::F8E4M3FNUZ:
    return Float8E4M3FNUZType::get(context);
  case DType::F8E4M3B11FNUZ:
    return Float8E4M3B11FNUZType::get(context);
  case DType::F8E5M2FNUZ:
    return Float8E5M2FNUZType::get(context);
  case DType::C64:
    return ComplexType::get(Float32Type::get(context));
  case DType::C128:
    return ComplexType::get(Float64Type::get(context));
  case DType::Bool:
    return IntegerType::get(context, 1);
  case DType::I2:
  case DType::I4:
  case DType::I8:
  case DType::I16:
  case DType::I32:
  case DType::I64:
    return IntegerType::get(context, bits);
  case DType::U4:
  case DType::U8:
  case DType::U16:
  case DType::U32:
  case DType::U64:
    return IntegerType::get(context, bits, IntegerType::Unsigned);
  default:
    return NamedType::get(context, dtype, {});
  }
}

static std::optional<DType> toQuantizedDType(quant::QuantizedType type) {
  if (isa<quant::CalibratedQuantizedType>(type))
    return toDType(type.getExpressedType());
  bool isSigned = type.isSigned();
  switch (type.getStorageTypeIntegralWidth()) {
  case 2:
    return isSigned ? std::optional(DType::QI2) : std::nullopt;
  case 4:
    return isSigned ? DType::QI4 : DType::QU4;
  case 8:
    return isSigned ? DType::QI8 : DType::QU8;
  case 16:
    return isSigned ? DType::QI16 : DType::QU16;
  case 32:
    return isSigned ? std::optional(DType::QI32) : std::nullopt;
  case 64:
    return isSigned ? std::optional(DType::QI64) : std::nullopt;
  default:
    return std::nullopt;
  }
}

std::optional<DType> toDType(Type type) {
  type = getElementTypeOrSelf(type);
  if (auto named = dyn_cast<NamedType>(type))
    return named.getDtype();
  if (auto ref = dyn_cast<tf_type::RefType>(type))
    return ref.getDtype();
  if (auto quantized = dyn_cast<quant::QuantizedType>(type))
    return toQuantizedDType(quantized);
  for (DType dtype : kAllDTypes) // the common types come first
    if (toElementType(type.getContext(), dtype) == type)
      return dtype;
  return std::nullopt;
}

DType dtypeOf(Value value) {
  // Whatever else a .mlir file may hold is as opaque to the passes as a variant is.
  return toDType(value.getType()).value_or(DType::Variant);
}

TensorType makeTensorType(const std::optional<Shape> &shape, Type elementType) {
  if (shape)
    return RankedTensorType::get(*shape, elementType);
  return UnrankedTensorType::get(elementType);
}

std::optional<Shape> findShape(Value value) {
  return isRanked(value) ? std::optional(Shape(shapeOf(value))) : std::nullopt;
}

ArrayRef<int64_t> shapeOf(Value value) {
  return cast<RankedTensorType>(value.getType()).getShape();
}

Type refineType(Type type, Type other) {
  auto known = dyn_cast<RankedTensorType>(other);
  if (type == other || !known || !isa<TensorType>(type) ||
      failed(verifyCompatibleShape(type, other)))
    return type;
  Shape shape(known.getShape());
  if (auto ranked = dyn_cast<RankedTensorType>(type))
    for (auto [size, ownSize] : llvm::zip(shape, ranked.getShape()))
      size = std::max(size, ownSize);
  return RankedTensorType::get(shape, getElementTypeOrSelf(type));
}

TensorType makeResourceType(TensorType contents) {
  return RankedTensorType::get({},
                               NamedType::get(contents.getContext(), DType::Resource, contents));
}

TensorType makeListType(Type element) {
  return RankedTensorType::get({}, NamedType::get(element.getContext(), DType::Variant,
                                                  TensorType(UnrankedTensorType::get(element))));
}

TensorType getContentsType(Value handle) {
  auto named = dyn_cast<NamedType>(getElementTypeOrSelf(handle));
  return named && named.getSubtypes().size() == 1 ? named.getSubtypes().front() : nullptr;
}

std::string describeType(Type type) {
  std::optional<DType> dtype = toDType(type);
  if (!dtype)
    return formatted("{0}", type);
  auto ranked = dyn_cast<RankedTensorType>(type);
  return nameOf(*dtype).str() + (ranked ? formatShape(ranked.getShape()) : "[...]");
}

} // namespace skerry
