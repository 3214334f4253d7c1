// Replaces TensorList ops by the custom ops of TFLite's list library, if it supports all of them.
#include "backends/tflite/legalize/custom_op.h"
#include "compat/tflite/passes.h"
#include "dialects/tf/control_flow.h"
#include "formats/tflite/schema_generated.h"

namespace skerry::compat {

#define GEN_PASS_DEF_LEGALIZETENSORLISTS
#include "compat/tflite/passes.h.inc"

namespace {

using namespace tf;

bool isList(Value value) { return toDType(value.getType()) == DType::Variant; }

SmallVector<Value> listsOf(Operation *op) {
  SmallVector<Value> lists(llvm::make_filter_range(op->getOperands(), isList));
  llvm::append_range(lists, llvm::make_filter_range(op->getResults(), isList));
  return lists;
}

/// The type of the elements of `list`, if the runtime's lists can hold that.
std::optional<tflite::TensorType> findElementType(Value list) {
  TensorType element = getContentsType(list);
  switch (element ? toDType(element).value_or(DType::Variant) : DType::Variant) {
  case DType::F32:
    return tflite::TensorType::FLOAT32;
  case DType::I32:
    return tflite::TensorType::INT32;
  case DType::I64:
    return tflite::TensorType::INT64;
  case DType::Bool:
    return tflite::TensorType::BOOL;
  default:
    return std::nullopt;
  }
}

bool hasKernel(Operation *op) {
  if (auto set = dyn_cast<TensorListSetItemOp>(op); set && set.getResizeIfIndexOutOfBounds())
    return false;
  if (isa<TensorListReserveOp, EmptyTensorListOp>(op))
    return findElementType(op->getResult(0)).has_value();
  return isa<TensorListStackOp, TensorListSetItemOp, TensorListGetItemOp, TensorListFromTensorOp,
             TensorListLengthOp, TensorListElementShapeOp, TensorListPushBackOp,
             TensorListPopBackOp>(op) &&
         llvm::all_of(listsOf(op),
                      [](Value list) { return !getContentsType(list) || findElementType(list); });
}

bool onlyPassesOn(Operation *op) {
  return !isTfOp(op) || isControlFlow(op) ||
         isa<IfOp, WhileOp, YieldOp, IdentityOp, CallOpInterface>(op);
}

void replaceByCustomOp(Operation *op) {
  OpBuilder builder(op);
  SmallVector<Value> operands(op->getOperands());
  StringRef code = op->getName().stripDialect();
  SmallVector<uint8_t> options;
  if (isa<EmptyTensorListOp>(op))
    operands.back() = tfl::createConstant(builder, op->getLoc(), Tensor::scalar<int32_t>(0));
  if (auto type = isa<TensorListReserveOp, EmptyTensorListOp>(op)
                      ? findElementType(op->getResult(0))
                      : std::nullopt) {
    code = "TensorListReserve";
    options.push_back(static_cast<uint8_t>(*type));
  }
  op->replaceAllUsesWith(legalize::createCustomOp(builder, op->getLoc(), op->getResultTypes(),
                                                  operands, code, options));
  op->erase();
}

struct LegalizeTensorLists : impl::LegalizeTensorListsBase<LegalizeTensorLists> {
  using Base::Base;

  void runOnOperation() override {
    SmallVector<Operation *> ops;
    getOperation().walk([&](Operation *op) {
      if (!onlyPassesOn(op) && !listsOf(op).empty())
        ops.push_back(op);
    });
    // The runtime's lists and TensorFlow's do not mix.
    if (llvm::all_of(ops, hasKernel))
      llvm::for_each(ops, replaceByCustomOp);
  }
};

} // namespace

} // namespace skerry::compat
