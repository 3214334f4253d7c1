#include "dialects/tf_type/compatibility.h"

namespace skerry {

ArrayRef<TensorType> getSubtypes(Type type) {
  auto named = dyn_cast<tf_type::NamedType>(getElementTypeOrSelf(type));
  return named ? named.getSubtypes() : ArrayRef<TensorType>();
}

TensorType withSubtypes(Type type, ArrayRef<TensorType> subtypes) {
  Type element =
      tf_type::NamedType::get(type.getContext(), toDType(type).value_or(DType::Variant), subtypes);
  return cast<TensorType>(type).cloneWith(std::nullopt, element);
}

bool areCastCompatible(Type left, Type right) {
  if (left == right)
    return true;
  if (!isa<TensorType>(left) || !isa<TensorType>(right) || toDType(left) != toDType(right) ||
      failed(verifyCompatibleShape(left, right)))
    return false;
  // Unlike a variable, a list may change what it holds.
  return toDType(left) != DType::Resource || getSubtypes(left).empty() ||
         getSubtypes(right).empty() ||
         llvm::equal(getSubtypes(left), getSubtypes(right),
                     [](Type one, Type other) { return areCastCompatible(one, other); });
}

bool areCastCompatible(TypeRange left, TypeRange right) {
  return llvm::equal(left, right,
                     [](Type one, Type other) { return areCastCompatible(one, other); });
}

} // namespace skerry
