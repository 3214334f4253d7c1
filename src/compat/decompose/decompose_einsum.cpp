// The pass `tf-einsum`: decomposes einsums into transposes, reshapes and batched matrix products.
#include "compat/canonical/canonicalize.h"
#include "compat/decompose/passes.h"
#include "decompose/formulas.h"

namespace skerry::compat {

#define GEN_PASS_DEF_DECOMPOSEEINSUM
#include "compat/decompose/passes.h.inc"

namespace {

using namespace tf;

/// The axes or sizes that `op` takes, if a constant can say them.
std::optional<Tensor> findConstantOperand(Operation *op) {
  if (isa<TransposeOp, SumOp>(op))
    return findConstant(op->getOperand(1));
  std::optional<Ints> target =
      isa<ReshapeOp>(op) ? findConstantTarget(shapeOf(op->getResult(0))) : std::nullopt;
  return target ? std::optional(Tensor::vector<int64_t>(*target)) : std::nullopt;
}

/// Spells new ops as TensorFlow's pass of this name does, for the passes that expect it of this
/// one.
void respell(Block &draft) {
  for (Operation &op : draft) {
    op.removeAttr("grad_x");
    op.removeAttr("grad_y");
    std::optional<Tensor> operand = findConstantOperand(&op);
    if (!operand)
      continue;
    ElementsAttr value = toAttribute(op.getContext(), *operand);
    OpBuilder builder(&op);
    op.setOperand(1, arith::ConstantOp::create(builder, op.getLoc(), value));
  }
}

Outcome einsum(EinsumOp op, Emitter &e) {
  if (!llvm::all_of(op.getInputs(), isRanked))
    return {};
  Outcome outcome = decompose::decomposeEinsum(op, decompose::EinsumOperands::AsGiven, e);
  respell(e.getDraft());
  if (outcome.replacements && deviceOf(op).empty())
    op->removeAttr("device");
  return outcome;
}

struct DecomposeEinsum : impl::DecomposeEinsumBase<DecomposeEinsum> {
  using Base::Base;

  void runOnOperation() override {
    RuleSet rules;
    rules.add(einsum);
    if (failed(simplifyRegion(getOperation().getBody(), rules)))
      signalPassFailure();
  }
};

} // namespace

} // namespace skerry::compat
