// Replaces the ops that a runtime's kernel gets wrong by forms that it gets right. Unlike tuning,
// this holds for every model. Some forms have no integer kernel, so it follows any quantization,
// and sees only the ops that are left in float.
#include "backends/tflite/optimize/passes.h"
#include "backends/tflite/optimize/values.h"
#include "targets/target.h"

namespace skerry::optimize {

#define GEN_PASS_DEF_AVOIDKERNELFAULTS
#include "backends/tflite/optimize/passes.h.inc"

namespace {

using namespace tfl;

/// Whether `value` has a positive floor, or a small constant added as in a normalization. A larger
/// one may be meant to cancel a negative term.
bool hasEpsilon(Value value) {
  constexpr double kLargestEpsilon = 0.01;
  Operation *source = value.getDefiningOp();
  std::optional<NumberOperand> epsilon =
      isa_and_present<AddOp, MaximumOp>(source) ? NumberOperand::of(source) : std::nullopt;
  return epsilon && epsilon->number > 0 &&
         (isa<MaximumOp>(source) || epsilon->number <= kLargestEpsilon);
}

/// RSQRT gives NaN for 0, where models expect an infinity that they then mask.
Outcome avoidEstimatedRoot(RsqrtOp op, Emitter &e) {
  Value x = op.getOperand(0);
  if (!hasFault(op, Fault::RsqrtOfZeroIsNan) || !isFloat32(x) || hasEpsilon(x))
    return {};
  // DIV clamps an infinity, as a MUL after it would. Elsewhere a square brings it back.
  bool isFactor = llvm::all_of(op->getUsers(), llvm::IsaPred<MulOp>);
  Value root = e.make<SqrtOp>(x.getType(), x);
  Value inverse = e.make<DivOp>(
      x.getType(), {e.number(1, DType::F32), isFactor ? root : e.make<SqrtOp>(x.getType(), root)});
  if (isRunnable(inverse))
    return isFactor ? inverse : e.make<SquareOp>(x.getType(), inverse);
  Value power = e.become<PowOp>({x, e.number(-0.5, DType::F32)}).front();
  return isRunnable(power) ? power : Outcome();
}

/// Whether the last `steps` elementwise ops bring a huge constant into `value`, as a mask does.
bool isMasked(Value value, int steps) {
  constexpr double kLargestUnmasked = 1e20;
  if (!isFloat32(value))
    return false;
  if (std::optional<Tensor> constant = findConstant(value))
    return !isWithin(kLargestUnmasked, *constant);
  auto op = value.getDefiningOp<TableOp>();
  return steps > 0 && op && op.getSpec().has(OpSpec::Elementwise) &&
         !isa<MaximumOp, MinimumOp>(op.getOperation()) &&
         llvm::any_of(op->getOperands(),
                      [&](Value operand) { return isMasked(operand, steps - 1); });
}

/// LOGISTIC gives NaN beyond 1e26, long after the function has reached 0 or 1.
Outcome clampMaskedLogits(LogisticOp op, Emitter &e) {
  constexpr int kMostSteps = 4;
  constexpr double kSaturated = 200;
  if (!hasFault(op, Fault::LogisticOverflows) || !isMasked(op.getX(), kMostSteps))
    return {};
  Type type = op.getX().getType();
  Value above = e.make<MaximumOp>(type, {e.number(-kSaturated, DType::F32), op.getX()});
  return e.remake(op, e.make<MinimumOp>(type, {e.number(kSaturated, DType::F32), above}));
}

/// MAXIMUM and MINIMUM give their second operand if either is NaN, and TensorFlow gives the NaN.
Outcome passNanOn(TableOp op, Emitter &e) {
  Value x = op.getOperand(0), y = op.getOperand(1);
  if (!hasFault(op, Fault::ExtremumDropsNan) || !isFloat32(x) || isConstant(x) || !isConstant(y))
    return {};
  return e.remake(op, {y, x});
}

struct AvoidKernelFaults : impl::AvoidKernelFaultsBase<AvoidKernelFaults> {
  using Base::Base;

  LogicalResult initialize(MLIRContext *) override {
    rules.add(avoidEstimatedRoot);
    rules.add(clampMaskedLogits);
    rules.add<MaximumOp, MinimumOp>(passNanOn);
    return success();
  }

  void runOnOperation() override {
    getOperation().walk([&](Operation *op) {
      for (const Rules::Function &rule : rules.find(op)) {
        Emitter e(op);
        if (Outcome outcome = rule(TableOp(op), e); outcome.replacements && e.getProblem().empty())
          return e.replaceRoot(*outcome.replacements);
      }
    });
  }

  OpFunctions<Outcome, Emitter> rules;
};

} // namespace

} // namespace skerry::optimize
