// The runtime lets a reshape share its operand's memory, and lets arithmetic overwrite an operand
// that has no other user. Before it overwrites, it counts the users of that operand and of the
// memory's first owner, but not of the tensors in between. So in
//
//     a = x + y;  b = reshape(a) * z;  c = f(a, b)
//
// `a` takes the memory of `x`, and `b` destroys it. This pass gives such an op a copy to overwrite.
#include "backends/tflite/optimize/passes.h"
#include "backends/tflite/optimize/values.h"
#include "dialects/tfl/builtin.h"
#include "targets/target.h"

namespace skerry::optimize {

#define GEN_PASS_DEF_PROTECTSHAREDBUFFERS
#include "backends/tflite/optimize/passes.h.inc"

namespace {

using namespace tfl;

using Views = OpList<ReshapeOp, SqueezeOp, ExpandDimsOp, BitcastOp>;

/// Inputs and constants keep their memory to themselves.
bool isIntermediate(Value value) { return isa<OpResult>(value) && !isConstant(value); }

/// Whether the result of the op may take the memory of this operand, and change it.
bool mayOverwrite(OpOperand &use) {
  Operation *op = use.getOwner();
  bool worksInPlace = isa<AddOp, SubOp, MulOp, DivOp>(op) ||
                      (isa<SoftmaxOp, DynamicUpdateSliceOp>(op) && use.getOperandNumber() == 0);
  Value operand = use.get();
  if (!worksInPlace || !isIntermediate(operand) || !operand.hasOneUse())
    return false;
  return !hasStaticShape(operand) || !hasStaticShape(op->getResult(0)) ||
         elementCount(shapeOf(operand)) == elementCount(shapeOf(op->getResult(0)));
}

/// Whether `value` may live in the memory of an earlier tensor.
bool mayShareMemory(Value value) {
  Operation *source = value.getDefiningOp();
  if (Views::contains(source))
    return isIntermediate(source->getOperand(0));
  return source && llvm::any_of(source->getOpOperands(), mayOverwrite);
}

/// Whether an op from `writer` on reads `value` or a view of it, other than through `overwritten`.
bool isReadLater(Value value, OpOperand &overwritten) {
  Operation *writer = overwritten.getOwner();
  return llvm::any_of(value.getUses(), [&](OpOperand &use) {
    Operation *reader = use.getOwner();
    if (&use == &overwritten || isa<ShapeOp>(reader))
      return false;
    if (reader->getBlock() != writer->getBlock() || !reader->isBeforeInBlock(writer))
      return true;
    return Views::contains(reader) && isReadLater(reader->getResult(0), overwritten);
  });
}

bool destroysLiveTensor(OpOperand &use) {
  if (!mayOverwrite(use))
    return false;
  Value shared; // the earliest tensor in that memory whose users the runtime does not count
  for (Value view = use.get(); Views::contains(view.getDefiningOp());) {
    view = view.getDefiningOp()->getOperand(0);
    if (!mayShareMemory(view))
      break;
    shared = view;
  }
  return shared && isReadLater(shared, use);
}

/// A SLICE of everything, which all runtimes and delegates have.
Value sliceWhole(Value value, Emitter &e) {
  Ints sizes(shapeOf(value));
  llvm::replace(sizes, kDynamicDim, int64_t{-1});
  return e.make<SliceOp>(value.getType(),
                         {value, e.integers(Ints(sizes.size(), 0)), e.integers(sizes)});
}

Value copyOf(Value value, Emitter &e) {
  if (isRanked(value) && rankOf(value) > 0 &&
      rankOf(value) <= Builtin::of(SliceOp::spec())->maxRank)
    return sliceWhole(value, e);
  Value flat = e.make<ReshapeOp>(withShape(value, kDynamicDim), {value, e.integers(-1)});
  Type sizes = RankedTensorType::get(isRanked(value) ? rankOf(value) : kDynamicDim,
                                     IntegerType::get(e.getContext(), 32));
  Value shape = hasStaticShape(value) ? e.integers(shapeOf(value)) : e.make<ShapeOp>(sizes, value);
  return e.make<ReshapeOp>(value.getType(), {sliceWhole(flat, e), shape});
}

struct ProtectSharedBuffers : impl::ProtectSharedBuffersBase<ProtectSharedBuffers> {
  using Base::Base;

  void runOnOperation() override {
    if (!hasFault(getOperation(), Fault::InPlaceOpOverwritesView))
      return;
    getOperation().walk([](Operation *op) {
      for (OpOperand &use : llvm::make_filter_range(op->getOpOperands(), destroysLiveTensor)) {
        Emitter e(op);
        Value copy = copyOf(use.get(), e);
        e.commit(copy);
        use.set(copy);
      }
    });
  }
};

} // namespace

} // namespace skerry::optimize
