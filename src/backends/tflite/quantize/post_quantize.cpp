// Removes what quantization left over.
#include "backends/tflite/quantize/constants.h"
#include "backends/tflite/quantize/custom_ops.h"
#include "backends/tflite/quantize/passes.h"
#include "backends/tflite/quantize/ports.h"
#include "kernels/weights.h"

#include "mlir/IR/Iterators.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

namespace skerry::quantize {

#define GEN_PASS_DEF_POSTQUANTIZE
#define GEN_PASS_DEF_REMOVEQDQ
#include "backends/tflite/quantize/passes.h.inc"

namespace {

using namespace tfl;

/// Float users bypass a quantization that was only proposed, and take the original value.
void bypassProposals(FuncOp function) {
  function.walk([](DequantizeOp op) {
    auto proposal = op.getOperand(0).getDefiningOp<QuantizeOp>();
    if (!proposal || !proposal->hasAttr(kVolatile))
      return;
    Value before = proposal.getOperand(0);
    if (quantizedTypeOf(before))
      op->setOperand(0, before);
    else if (before.getType() == op.getResult().getType())
      op.getResult().replaceAllUsesWith(before);
  });
  eraseUnusedConversions(function);
}

/// An op that is free to choose the type of its result gives the one that is wanted at once.
void absorbRequantization(QuantizeOp op) {
  Value input = op.getOperand(0);
  Operation *producer = input.getDefiningOp();
  QuantizedType from = quantizedTypeOf(input), to = quantizedTypeOf(op.getResult());
  if (!producer || !from || !findSoleQuantize(input) || !Scheme::of(producer).bias ||
      from.isSigned() != to.isSigned() || from.getStorageType() != to.getStorageType() ||
      !covers(from, quantParamsOf(to).rangeOf(0)))
    return;
  input.setType(op.getResult().getType());
  op.getResult().replaceAllUsesWith(input);
}

void foldLayout(Operation *op) {
  auto constant = op->getOperand(0).getDefiningOp<PseudoQconstOp>();
  std::optional<Tensor> integers = constant ? toTensor(constant->getAttr("value")) : std::nullopt;
  std::optional<Shape> shape = findShape(op->getResult(0));
  if (!integers || !shape || checkedElementCount(*shape) != integers->count() ||
      !quantizedTypeOf(op->getResult(0)))
    return;
  if (isa<TransposeOp>(op)) {
    std::optional<Ints> order = findInts(op->getOperand(1));
    Ints axes = axesBetween(0, integers->rank());
    if (!order || !std::ranges::is_permutation(*order, axes))
      return;
    integers = kernels::transpose(*integers, *order);
  }
  OpBuilder builder(op);
  op->getResult(0).replaceAllUsesWith(createQuantizedConstant(
      builder, op->getLoc(), op->getResult(0).getType(), integers->reshaped(*shape)));
}

/// Dequantizes the rows that are looked up, and not the whole table.
void gatherFirst(GatherOp op) {
  Value table = findQuantizedSource(op.getOperand(0)), rows = op.getResult();
  if (!table || !table.getDefiningOp<PseudoQconstOp>() ||
      quantParamsOf(quantizedTypeOf(table)).axis ||
      quantizedTypeOf(table).getStorageTypeIntegralWidth() != 8)
    return;
  op->setOperand(0, table);
  rows.setType(cast<TensorType>(rows.getType()).clone(quantizedTypeOf(table)));
  OpBuilder builder(op->getContext());
  builder.setInsertionPointAfter(op);
  Value floats = createDequantize(builder, rows);
  rows.replaceAllUsesExcept(floats, floats.getDefiningOp());
}

void eraseDeadOps(FuncOp function, const CustomOpSettings &isPure) {
  function.walk<WalkOrder::PostOrder, ReverseIterator>([&](Operation *op) {
    if (op != function && op->use_empty() && (isPure.is(op, "true") || isOpTriviallyDead(op)))
      op->erase();
  });
}

struct PostQuantize : impl::PostQuantizeBase<PostQuantize> {
  using Base::Base;

  void runOnOperation() override {
    FuncOp function = getOperation();
    eraseDeadOps(function, CustomOpSettings(customOps));
    if (!keepsPorts)
      quantizePorts(function, std::identity(), std::identity(), /*skipsSharedOutputs=*/true);
    bypassProposals(function);
    function.walk(absorbRequantization);
    function.walk([](Operation *op) {
      if (isa<ReshapeOp, TransposeOp>(op))
        foldLayout(op);
    });
    function.walk(gatherFirst);
    eraseDeadOps(function, CustomOpSettings(customOps));
  }
};

struct RemoveQdq : impl::RemoveQdqBase<RemoveQdq> {
  using Base::Base;

  void runOnOperation() override {
    eraseDeadOps(getOperation(), CustomOpSettings(""));
    bypassProposals(getOperation());
  }
};

} // namespace

} // namespace skerry::quantize
