// Decomposes each TensorList into a tensor of static shape and a length, for XLA.
#include "compat/collections/decomposer.h"
#include "compat/collections/list_families.h"
#include "compat/collections/passes.h"
#include "dialects/tf_type/constants.h"
#include "kernels/cast.h"

namespace skerry::compat {

#define GEN_PASS_DEF_DECOMPOSETENSORLISTS
#define GEN_PASS_DEF_REPLICATELISTSOURCES
#include "compat/collections/passes.h.inc"

namespace {

using namespace tf;

/// A list is its buffer. Its companion is its length.
class Lists final : public Decomposer {
  using Results = SmallVector<Value>;

  bool isSource(Operation *op) const override { return isListSource(op); }

  LogicalResult plan(Operation *source, ArrayRef<Value> family, const HandleFlow &) override {
    SmallVector<Type> elements = {findDeclaredType(source), findStoredType(source)};
    for (Value list : family)
      for (Operation *user : list.getUsers())
        elements.push_back(findStoredType(user));
    llvm::erase(elements, Type());

    std::optional<int64_t> length;
    if (!isa<TensorListFromTensorOp>(source))
      length = findInt(source->getOperand(1));
    else if (Value tensor = source->getOperand(0); isRanked(tensor) && rankOf(tensor) > 0)
      length = shapeOf(tensor).front();
    FailureOr<RankedTensorType> buffer = findBufferType(source, length, elements);
    if (failed(buffer))
      return failure();
    return assign(family, {*buffer, *buffer, {indexType(source)}, !isa<EmptyTensorListOp>(source)});
  }

  Value create(Operation *source, BufferBuilder &b) {
    Value list = source->getResult(0);
    RankedTensorType type = layoutOf(list).buffer;
    if (isa<TensorListFromTensorOp>(source)) {
      Value buffer = b.make<IdentityOp>(type, source->getOperand(0));
      return define(buffer, list, b.integers(type.getDimSize(0)));
    }
    Value buffer = b.zeros(type);
    return define(buffer, list,
                  isa<EmptyTensorListOp>(source) ? b.integers(int64_t{0})
                                                 : b.toIndex(source->getOperand(1)));
  }

  FailureOr<Results> rewrite(Operation *op, BufferBuilder &b) override {
    if (isSource(op))
      return Results{create(op, b)};
    Value list = op->getOperand(0);
    if (!companions.contains(list))
      return unsupported(op);
    if (isa<TensorListPushBackOp, TensorListPopBackOp>(op))
      return resize(op, b);
    if (auto set = dyn_cast<TensorListSetItemOp>(op); set && set.getResizeIfIndexOutOfBounds())
      return op->emitError("the op may make its list longer\nReserve the list's full length, and "
                           "leave out resize_if_index_out_of_bounds.");
    if (Value changed = change(op, b))
      return Results{define(changed, list, Value(companions[list].front()))};
    if (Value result = read(op, b))
      return Results{result};
    return unsupported(op);
  }

  static LogicalResult unsupported(Operation *op) {
    return op->emitError("the op cannot use a TensorList that is to be compiled");
  }

  FailureOr<Results> resize(Operation *op, BufferBuilder &b) {
    Value list = op->getOperand(0), length = companions[list].front();
    if (layoutOf(list).hasFixedLength)
      return op->emitError(
          "the list has a fixed length\nStart from an empty list with a maximum size.");
    if (auto push = dyn_cast<TensorListPushBackOp>(op)) {
      Value longer = b.set(list, length, push.getTensor());
      return Results{define(longer, list, b.next(length))};
    }
    Value shorter =
        b.make<IdentityOp>(list.getType(), list); // a value of its own has a length of its own
    Value last = b.previous(length);
    return Results{define(shorter, list, last), b.get(shorter, last)};
  }

  /// The buffer after an op that keeps the length; null for other ops.
  static Value change(Operation *op, BufferBuilder &b) {
    Value list = op->getOperand(0);
    if (auto set = dyn_cast<TensorListSetItemOp>(op))
      return b.set(list, b.toIndex(set.getIndex()), set.getItem());
    if (auto scatter = dyn_cast<TensorListScatterIntoExistingListOp>(op))
      return b.scatter<TensorScatterUpdateOp>(list, scatter.getIndices(), scatter.getTensor());
    if (isa<AddNOp>(op) && llvm::all_equal(op->getOperandTypes()))
      return b.make<AddNOp>(list.getType(), op->getOperands());
    return isa<ZerosLikeOp>(op) ? b.make<ZerosLikeOp>(list.getType(), list) : nullptr;
  }

  /// The result of an op that only reads the list; null for other ops.
  Value read(Operation *op, BufferBuilder &b) {
    Value list = op->getOperand(0), length = companions[list].front();
    bool isFull = layoutOf(list).hasFixedLength;
    if (isa<TensorListGetItemOp>(op))
      return b.get(list, b.toIndex(op->getOperand(1)));
    if (isa<TensorListGatherOp>(op))
      return b.gather(list, op->getOperand(1));
    if (isa<TensorListStackOp>(op))
      return isFull ? list : b.takeFront(list, length);
    if (isa<TensorListLengthOp>(op))
      return isFull ? b.constant(Tensor::scalar(static_cast<int32_t>(shapeOf(list)[0])))
                    : b.reshape(length, {});
    if (isa<TensorListElementShapeOp>(op))
      return b.constant(
          kernels::cast(Tensor::vector(shapeOf(list).drop_front()), dtypeOf(op->getResult(0))));
    return nullptr;
  }
};

struct DecomposeTensorLists : impl::DecomposeTensorListsBase<DecomposeTensorLists> {
  using Base::Base;

  void runOnOperation() override {
    if (failed(Lists().run(getOperation(), "_tensorlist_decomposed")))
      signalPassFailure();
  }
};

struct ReplicateListSources : impl::ReplicateListSourcesBase<ReplicateListSources> {
  using Base::Base;

  void runOnOperation() override {
    getOperation().walk([](Operation *op) {
      if (!isa<EmptyTensorListOp, TensorListReserveOp>(op))
        return;
      OpBuilder builder(op);
      for (OpOperand &use : llvm::make_early_inc_range(op->getUses()))
        use.set(builder.clone(*op)->getResult(0));
    });
  }
};

} // namespace

} // namespace skerry::compat
