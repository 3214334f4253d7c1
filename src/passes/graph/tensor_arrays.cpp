#include "dialects/tf/control_flow.h"
#include "passes/graph/passes.h"
#include "passes/rewrite/emitter.h"

namespace skerry::graph {

#define GEN_PASS_DEF_TENSORARRAYSTOLISTS
#include "passes/graph/passes.h.inc"

namespace {

using namespace tf;

/// A TensorArray is written once at each index, and each op that writes gives a new "flow" for
/// later ops to wait for. So the flow can be the array's value: a list.
class Converter {
public:
  explicit Converter(MLIRContext *context)
      : listType(UnrankedTensorType::get(toElementType(context, DType::Variant))) {}

  /// Fails if something treats a flow as the number that it nominally is.
  LogicalResult convert(TensorArrayV3Op array) {
    SmallVector<Value> flows = {array.getFlow()};
    SmallVector<Operation *> users;
    for (size_t next = 0; next < flows.size(); ++next)
      for (OpOperand &use : flows[next].getUses())
        if (failed(follow(use, array, flows, users)))
          return failure();
    auto isClose = llvm::IsaPred<TensorArrayCloseV3Op>;
    if (static_cast<size_t>(llvm::count_if(array.getHandle().getUsers(), std::not_fn(isClose))) !=
        users.size())
      return failure();

    for (Value flow : flows)
      flow.setType(listType);
    for (Operation *user : users)
      replace(user, [&](Emitter &e) { return emitListOp(TableOp(user), array, e); });
    for (Operation *close : llvm::make_early_inc_range(array.getHandle().getUsers()))
      close->erase();
    replace(array, [&](Emitter &e) -> SmallVector<Value> {
      Value list = e.make<TensorListReserveOp>(makeListType(array.getDtype()),
                                               {elementShape(array, e), array.getSize()});
      return {list, list}; // nothing uses the handle any more
    });
    return success();
  }

private:
  static LogicalResult follow(OpOperand &use, TensorArrayV3Op array, SmallVectorImpl<Value> &flows,
                              SmallVectorImpl<Operation *> &users) {
    auto add = [&](Value flow) {
      if (!llvm::is_contained(flows, flow))
        flows.push_back(flow);
    };
    Operation *user = use.getOwner(), *carrier = isa<YieldOp>(user) ? user->getParentOp() : user;
    if (isLoop(carrier) || (isBranching(carrier) && carrier != user)) {
      add(carrier->getResult(use.getOperandNumber()));
      if (isLoop(carrier))
        for (Region &region : carrier->getRegions())
          add(region.getArgument(use.getOperandNumber()));
      return success();
    }
    if (isa<IdentityOp>(user)) {
      add(user->getResult(0));
      return success();
    }
    bool writes = isa<TensorArrayWriteV3Op, TensorArrayScatterV3Op>(user);
    if ((!writes && !isa<TensorArrayReadV3Op, TensorArrayGatherV3Op, TensorArrayConcatV3Op,
                         TensorArraySizeV3Op>(user)) ||
        user->getOperand(0) != array.getHandle() ||
        use.getOperandNumber() + 1 != user->getNumOperands())
      return failure();
    if (writes)
      add(user->getResult(0));
    users.push_back(user);
    return success();
  }

  static Value elementShape(TensorArrayV3Op array, Emitter &e) {
    std::optional<Shape> shape = array.getElementShape().getShape();
    if (!shape)
      return e.integer(-1);
    llvm::replace(*shape, kOpenDim, int64_t{-1});
    return e.integers(*shape);
  }

  static SmallVector<Value> emitListOp(TableOp op, TensorArrayV3Op array, Emitter &e) {
    Value list = op->getOperands().back(), where = op.getOperand(1);
    if (isa<TensorArrayWriteV3Op>(op.getOperation()))
      return e.become<TensorListSetItemOp>(
          {list, where, op.getOperand(2)},
          {{"resize_if_index_out_of_bounds", array.getDynamicSize()}});
    if (isa<TensorArrayScatterV3Op>(op.getOperation()))
      return e.become<TensorListScatterIntoExistingListOp>({list, op.getOperand(2), where});
    if (isa<TensorArrayReadV3Op>(op.getOperation()))
      return e.become<TensorListGetItemOp>({list, where, elementShape(array, e)});
    if (isa<TensorArrayGatherV3Op>(op.getOperation()))
      return e.become<TensorListGatherOp>({list, where, elementShape(array, e)});
    return isa<TensorArraySizeV3Op>(op.getOperation()) ? e.become<TensorListLengthOp>(list)
                                                       : e.become<TensorListConcatOp>(list);
  }

  static void replace(Operation *op, function_ref<SmallVector<Value>(Emitter &)> emit) {
    Emitter e(op);
    e.replaceRoot(emit(e));
  }

  Type listType;
};

struct TensorArraysToLists : impl::TensorArraysToListsBase<TensorArraysToLists> {
  using Base::Base;

  void runOnOperation() override {
    SmallVector<TensorArrayV3Op> arrays;
    getOperation().walk([&](TensorArrayV3Op array) { arrays.push_back(array); });
    // An array that cannot be converted stays, and is reported with the other unsupported ops.
    for (TensorArrayV3Op array : arrays)
      (void)Converter(&getContext()).convert(array);
  }
};

} // namespace
} // namespace skerry::graph
