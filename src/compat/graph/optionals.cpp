// Replaces an optional of one tensor by that tensor, if nothing tests whether it has a value.
#include "analysis/handle_flow.h"
#include "backends/xla/resources/refinement.h"
#include "compat/graph/passes.h"
#include "dialects/tf/ops.h"
#include "dialects/tf_type/constants.h"
#include "prepare/variables/signatures.h"

namespace skerry::compat {

#define GEN_PASS_DEF_DECOMPOSEOPTIONALS
#include "compat/graph/passes.h.inc"

namespace {

using namespace tf;

/// The values that `optional` is passed to or from, however indirectly.
llvm::SetVector<Value> findFamily(Value optional, const HandleFlow &flow) {
  llvm::SetVector<Value> family;
  family.insert(optional);
  for (size_t next = 0; next < family.size(); ++next) {
    for (OpOperand &use : family[next].getUses())
      family.insert_range(flow.targetsOf(use));
    for (OpOperand *source : flow.sourcesOf(family[next]))
      family.insert(source->get());
  }
  return family;
}

/// The type of the one tensor that `family` holds, if nothing asks whether it holds one; or null.
TensorType findPayload(ArrayRef<Value> family, const HandleFlow &flow) {
  SmallVector<Type> types;
  for (Value value : family) {
    Operation *source = value.getDefiningOp();
    if (isa_and_present<OptionalFromValueOp>(source) && source->getNumOperands() == 1)
      types.push_back(source->getOperand(0).getType());
    else if (source && !isa<OptionalNoneOp>(source) && flow.sourcesOf(value).empty())
      return nullptr;
    if (TensorType declared = getContentsType(value))
      types.push_back(declared);

    for (OpOperand &use : value.getUses()) {
      Operation *user = use.getOwner();
      if (isa<OptionalGetValueOp>(user) && user->getNumResults() == 1)
        types.push_back(user->getResult(0).getType());
      else if (flow.targetsOf(use).empty() && !isa<func::ReturnOp>(user))
        return nullptr;
    }
  }
  auto payload = cast_if_present<TensorType>(xla::findCommonType(types));
  return payload && sizeOf(toDType(payload).value_or(DType::Variant)) != 0 ? payload : nullptr;
}

/// What takes the place of the result of `op`, once all optionals have become their payload.
Value unwrap(Operation *op, TensorType payload) {
  OpBuilder builder(op);
  if (!isa<OptionalNoneOp>(op))
    return castTo(op->getResult(0).getType(), op->getOperand(0), builder);
  Shape shape = findShape(op->getResult(0)).value_or(Shape());
  llvm::replace(shape, kDynamicDim, int64_t{0});
  Tensor unread = Tensor::zeros(dtypeOf(op->getResult(0)), shape);
  return castTo(payload,
                createConstant(builder, op->getLoc(), toAttribute(op->getContext(), unread)),
                builder);
}

struct DecomposeOptionals : impl::DecomposeOptionalsBase<DecomposeOptionals> {
  using Base::Base;

  void runOnOperation() override {
    HandleFlow flow(getOperation());
    DenseMap<Value, TensorType> payloads;
    SmallVector<std::pair<Operation *, TensorType>> ops;
    getOperation().walk([&](Operation *op) {
      if (!isa<OptionalFromValueOp, OptionalNoneOp, OptionalGetValueOp>(op))
        return;
      Value optional = isa<OptionalGetValueOp>(op) ? op->getOperand(0) : op->getResult(0);
      if (!payloads.contains(optional)) {
        llvm::SetVector<Value> family = findFamily(optional, flow);
        TensorType payload = findPayload(family.getArrayRef(), flow);
        for (Value value : family)
          payloads[value] = payload;
      }
      if (TensorType payload = payloads[optional])
        ops.emplace_back(op, payload);
    });

    for (auto [value, payload] : payloads)
      if (payload)
        Value(value).setType(payload);
    for (auto [op, payload] : ops) {
      op->getResult(0).replaceAllUsesWith(unwrap(op, payload));
      op->erase();
    }
    prepare::updateSignatures(getOperation());
  }
};

} // namespace

} // namespace skerry::compat
