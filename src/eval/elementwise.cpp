#include "kernels/elementwise.h"

#include "eval/kernels.h"
#include "kernels/slicing.h"

namespace skerry::eval {

using namespace tf;
using kernels::Binary;
using kernels::Comparison;
using kernels::Unary;

static Kernels::Function applying(Unary function) {
  return [=](TableOp, const Call &call) { return kernels::apply(function, call.operands[0]); };
}

static Kernels::Function applying(auto function) {
  return [=](TableOp, const Call &call) {
    return kernels::apply(function, call.operands[0], call.operands[1]);
  };
}

static Computed passOn(TableOp, const Call &call) { return Tensors(call.operands); }

static Computed cast(CastOp op, const Call &call) {
  const Tensor &input = call[op.getX()];
  if (!kernels::isCastable(input.dtype()) || !kernels::isCastable(call.dtype()) || op.getTruncate())
    return {};
  return kernels::cast(input, call.dtype());
}

static Computed bitcast(BitcastOp op, const Call &call) {
  return Tensor(call.dtype(), call.shape(), call[op.getInput()].storage());
}

static Computed leakyRelu(LeakyReluOp op, const Call &call) {
  const Tensor &x = call[op.getFeatures()];
  auto number = [&](float value) { return kernels::cast(Tensor::scalar(value), x.dtype()); };
  auto isPositive = kernels::apply(Comparison::Greater, x, number(0)),
       leaked = kernels::apply(Binary::Mul, x, number(op.getAlpha()));
  return isPositive && leaked ? kernels::select(*isPositive, x, *leaked) : Computed();
}

static Computed select(TableOp op, const Call &call) {
  // `Select` lines its condition up with the first axis, and `SelectV2` with the last.
  Shape aligned(call.operands[0].shape());
  if (isa<SelectOp>(op.getOperation()))
    aligned.resize(call.shape().size(), 1);
  auto spread = [&](const Tensor &tensor) { return kernels::broadcastTo(tensor, call.shape()); };
  return kernels::select(spread(call.operands[0].reshaped(aligned)), spread(call.operands[1]),
                         spread(call.operands[2]));
}

void addElementwiseKernels(Kernels &table) {
  table.add<IdentityOp, IdentityNOp, SnapshotOp, StopGradientOp, PreventGradientOp, EnsureShapeOp>(
      passOn);
  table.add(cast);
  table.add(leakyRelu);
  table.add(bitcast);
  table.add<SelectOp, SelectV2Op>(select);

  table.add<AbsOp>(applying(Unary::Abs));
  table.add<NegOp>(applying(Unary::Neg));
  table.add<SignOp>(applying(Unary::Sign));
  table.add<SquareOp>(applying(Unary::Square));
  table.add<ReluOp>(applying(Unary::Relu));
  table.add<LogicalNotOp>(applying(Unary::LogicalNot));
  table.add<CeilOp>(applying(Unary::Ceil));
  table.add<FloorOp>(applying(Unary::Floor));
  table.add<RoundOp, RintOp>(applying(Unary::Round));
  table.add<ReciprocalOp, InvOp>(applying(Unary::Reciprocal));
  table.add<SqrtOp>(applying(Unary::Sqrt));
  table.add<RsqrtOp>(applying(Unary::Rsqrt));
  table.add<ExpOp>(applying(Unary::Exp));
  table.add<LogOp>(applying(Unary::Log));
  table.add<SinOp>(applying(Unary::Sin));
  table.add<CosOp>(applying(Unary::Cos));
  table.add<TanhOp>(applying(Unary::Tanh));
  table.add<SigmoidOp>(applying(Unary::Sigmoid));
  table.add<ErfOp>(applying(Unary::Erf));

  table.add<AddOp, AddV2Op>(applying(Binary::Add));
  table.add<SubOp>(applying(Binary::Sub));
  table.add<MulOp>(applying(Binary::Mul));
  table.add<DivOp, RealDivOp>(applying(Binary::Div));
  table.add<FloorDivOp>(applying(Binary::FloorDiv));
  table.add<FloorModOp>(applying(Binary::FloorMod));
  table.add<PowOp>(applying(Binary::Pow));
  table.add<MaximumOp, LogicalOrOp>(applying(Binary::Maximum));
  table.add<MinimumOp, LogicalAndOp>(applying(Binary::Minimum));

  table.add<EqualOp>(applying(Comparison::Equal));
  table.add<NotEqualOp>(applying(Comparison::NotEqual));
  table.add<LessOp>(applying(Comparison::Less));
  table.add<LessEqualOp>(applying(Comparison::LessEqual));
  table.add<GreaterOp>(applying(Comparison::Greater));
  table.add<GreaterEqualOp>(applying(Comparison::GreaterEqual));
}

} // namespace skerry::eval
