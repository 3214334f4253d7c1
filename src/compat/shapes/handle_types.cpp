#include "compat/shapes/handle_types.h"

#include "backends/xla/resources/refinement.h"
#include "compat/collections/list_families.h"
#include "dialects/tf/families.h"
#include "dialects/tf/ops.h"
#include "prepare/variables/signatures.h"

namespace skerry::compat {

using namespace tf;

/// A variable holds what all its reads and writes agree on, if nothing else uses it.
static Type inferVariable(Value handle) {
  SmallVector<Type> types;
  for (Operation *user : handle.getUsers()) {
    if (!isa<ReadVariableOp, AssignVariableOp>(user))
      return nullptr;
    types.push_back(
        (isa<ReadVariableOp>(user) ? user->getResult(0) : user->getOperand(1)).getType());
  }
  Type contents = xla::findCommonType(types);
  return contents ? xla::withContents(handle.getType(), contents) : nullptr;
}

/// A restored tensor has the shape of the variable that it goes to.
static Type inferRestored(Value tensor) {
  while (tensor.hasOneUse() && isa<IdentityOp, CastOp>(*tensor.user_begin()))
    tensor = tensor.user_begin()->getResult(0);
  for (Operation *user : tensor.getUsers())
    if (auto assign = dyn_cast<AssignVariableOp>(user))
      return getContentsType(assign.getResource());
  return nullptr;
}

/// A list's elements have the shape of all that is ever put into it.
static Type inferList(Operation *source, const HandleFlow &flow) {
  Value list = source->getResult(0);
  TensorType declared = findDeclaredType(source);
  if (!declared)
    return nullptr;
  Type asDeclared = xla::withContents(list.getType(), declared);
  if (declared.hasStaticShape())
    return asDeclared;

  SmallVector<Type> stored;
  SmallVector<Operation *> shapeQueries;
  if (Type initial = findStoredType(source))
    stored.push_back(initial);
  for (Value member : findListFamily(list, flow)) {
    for (OpOperand &use : member.getUses()) {
      Operation *user = use.getOwner();
      if (Type type = findStoredType(user); type && use.getOperandNumber() == 0)
        stored.push_back(type);
      else if (isa<TensorListElementShapeOp>(user) &&
               user->getParentOfType<FuncOp>() == source->getParentOfType<FuncOp>())
        shapeQueries.push_back(user);
      else if (flow.targetsOf(use).empty() &&
               !isa<TensorListGetItemOp, TensorListGatherOp, TensorListStackOp, TensorListLengthOp,
                    TensorListPopBackOp, TensorListResizeOp>(user))
        return asDeclared;
    }
  }
  Type common = xla::findCommonType(stored),
       element = common ? xla::mergeTypes(declared, common) : declared;
  if (element == declared)
    return asDeclared;

  // These must go on giving the shape that was declared, which the type will no longer tell.
  Value sizes = source->getOperand(isa<TensorListFromTensorOp>(source) ? 1 : 0);
  for (Operation *query : shapeQueries) {
    OpBuilder builder(query);
    Value result = query->getResult(0);
    result.replaceAllUsesWith(castTo(
        cast<TensorType>(sizes.getType()).clone(getElementTypeOrSelf(result)), sizes, builder));
  }
  return xla::withContents(list.getType(), element);
}

Type inferFromHandles(OpResult result, const HandleFlow &flow) {
  Operation *op = result.getOwner();
  if (isa<VarHandleOp>(op))
    return inferVariable(result);
  if (isa<RestoreOp, RestoreV2Op>(op))
    return inferRestored(result);
  if (isListSource(op))
    return inferList(op, flow);
  if (isa<ReadVariableOp>(op))
    return getContentsType(op->getOperand(0));
  if (!isHandle(result) || op->getNumOperands() == 0)
    return nullptr;
  if (copiesHandles(op))
    return op->getOperand(result.getResultNumber()).getType();
  if (isa<TPUReplicatedInputOp, AddNOp>(op))
    return xla::findCommonType(op->getOperandTypes());
  return findDerivedList(op->getOpOperand(0)) == result ? op->getOperand(0).getType() : nullptr;
}

/// The shapes of the components of each element of `dataset`. Their element types mean nothing.
static SmallVector<Type> findComponents(Value dataset) {
  while (auto copy = dataset.getDefiningOp<IdentityOp>())
    dataset = copy.getInput();
  Operation *source = dataset.getDefiningOp();
  auto shapes = source ? source->getAttrOfType<ArrayAttr>("output_shapes") : nullptr;
  SmallVector<Type> types;
  if (shapes && familyOf(source) == Family::Dataset)
    for (Attribute entry : shapes)
      if (auto shape = dyn_cast<tf_type::ShapeAttr>(entry))
        types.push_back(makeTensorType(shape.getShape(), IntegerType::get(shapes.getContext(), 1)));
  return types;
}

SmallVector<Type> findImpliedArguments(Operation *op, FuncOp function) {
  if (isa<XlaReduceOp, XlaVariadicReduceV2Op, XlaReduceWindowOp, XlaSelectAndScatterOp,
          XlaVariadicSortOp>(op))
    return SmallVector<Type>(function.getNumArguments(),
                             RankedTensorType::get({}, getElementTypeOrSelf(op->getOperand(0))));
  if (!isa<MapDatasetOp, ParallelMapDatasetOp, ParallelMapDatasetV2Op, TakeWhileDatasetOp,
           FilterDatasetOp, ReduceDatasetOp>(op))
    return {};
  SmallVector<Type> types = findComponents(op->getOperand(0));
  // Without segment sizes, a reduction's operands split by the size of its state.
  OperandRange captured =
      isa<ReduceDatasetOp>(op)
          ? op->getOperands().drop_front(std::min(op->getNumOperands(), 1 + op->getNumResults()))
          : TableOp(op).getOperandGroup(1);
  llvm::append_range(types, captured.getTypes());
  return types;
}

} // namespace skerry::compat
