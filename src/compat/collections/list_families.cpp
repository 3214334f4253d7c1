#include "compat/collections/list_families.h"

#include "dialects/tf/ops.h"
#include "dialects/tf_type/constants.h"

namespace skerry::compat {

using namespace tf;

bool isListSource(Operation *op) {
  return isa<EmptyTensorListOp, TensorListReserveOp, TensorListFromTensorOp>(op);
}

Value findDerivedList(OpOperand &use) {
  Operation *op = use.getOwner();
  bool changesFirst = isa<TensorListPushBackOp, TensorListPopBackOp, TensorListSetItemOp,
                          TensorListResizeOp, TensorListScatterIntoExistingListOp>(op);
  return (changesFirst && use.getOperandNumber() == 0) || isa<AddNOp, ZerosLikeOp>(op)
             ? op->getResult(0)
             : Value();
}

llvm::SetVector<Value> findListFamily(Value list, const HandleFlow &flow) {
  llvm::SetVector<Value> family;
  family.insert(list);
  for (size_t next = 0; next < family.size(); ++next) {
    for (OpOperand &use : family[next].getUses()) {
      family.insert_range(flow.targetsOf(use));
      if (Value derived = findDerivedList(use))
        family.insert(derived);
    }
  }
  return family;
}

TensorType rowTypeOf(Value tensor) {
  std::optional<Shape> shape;
  if (isRanked(tensor) && rankOf(tensor) > 0)
    shape = Shape(shapeOf(tensor).drop_front());
  return makeTensorType(shape, getElementTypeOrSelf(tensor));
}

TensorType findStoredType(Operation *op) {
  if (isa<TensorListPushBackOp, TensorListSetItemOp>(op))
    return cast<TensorType>(op->getOperands().back().getType());
  if (isa<TensorListScatterIntoExistingListOp, TensorListFromTensorOp>(op))
    return rowTypeOf(op->getOperand(isa<TensorListFromTensorOp>(op) ? 0 : 1));
  return nullptr;
}

TensorType findDeclaredType(Operation *source) {
  TensorType type = getContentsType(source->getResult(0));
  Value sizes = source->getOperand(isa<TensorListFromTensorOp>(source) ? 1 : 0);
  if (!type) {
    auto dtype = source->getAttrOfType<TypeAttr>("element_dtype");
    if (!dtype && !isa<TensorListFromTensorOp>(source))
      return nullptr;
    type = UnrankedTensorType::get(dtype ? dtype.getValue()
                                         : getElementTypeOrSelf(source->getOperand(0)));
  }
  std::optional<Ints> shape =
      isRanked(sizes) && rankOf(sizes) == 1 ? findInts(sizes) : std::nullopt;
  if (!shape)
    return type;
  for (int64_t &size : *shape)
    size = size < 0 ? kDynamicDim : size;
  return cast<TensorType>(refineType(type, makeTensorType(shape, type.getElementType())));
}

} // namespace skerry::compat
