// Takes apart the ops that TensorFlow's graph optimizers fuse. A back end fuses what it can again.
#include "decompose/families.h"

namespace skerry::decompose {

using namespace tf;

/// The step `name` on `x`, which takes its further operands off `arguments`; or null.
static Value applyStep(StringRef name, Term x, ValueRange &arguments, TableOp op) {
  Emitter &e = *x.emitter;
  auto take = [&](size_t count) {
    SmallVector<Value> operands = {x};
    llvm::append_range(operands, arguments.take_front(count));
    arguments = arguments.drop_front(count);
    return operands;
  };
  Attr layout = {"data_format", op.get<StringRef>("data_format", "NHWC")};
  if (name == "BiasAdd" && !arguments.empty())
    return e.make<BiasAddOp>(take(1), layout);
  if (name == "Add" && !arguments.empty())
    return e.make<AddV2Op>(take(1));
  if (name == "FusedBatchNorm" && arguments.size() >= 4)
    return e
        .makeAll(FusedBatchNormOp::spec(), SmallVector<Type>(5, x.getType()), take(4),
                 {layout, {"is_training", false}}, op)
        .front();
  if (name == "LeakyRelu")
    return e.make<LeakyReluOp>(x, {{"alpha", double{op.get<float>("leakyrelu_alpha")}}});
  if (name == "Relu" || name == "Relu6")
    return name == "Relu" ? apply<ReluOp>(x) : apply<Relu6Op>(x);
  if (name == "Tanh" || name == "Sigmoid")
    return name == "Tanh" ? apply<TanhOp>(x) : apply<SigmoidOp>(x);
  return name == "Elu" ? apply<EluOp>(x) : Value();
}

template <typename Op>
static Outcome unfuse(TableOp op, Emitter &e) {
  if (!isFloat(op.getOperand(0)) || op.get<StringRef>("filter_format", "HWIO") != "HWIO" ||
      op.get<StringRef>("data_format").ends_with("VECT_C"))
    return fail("it needs floats in a plain layout");
  Type type = UnrankedTensorType::get(getElementTypeOrSelf(op.getResult()));
  Value result = e.makeAll(Op::spec(), type, op->getOperands().take_front(2), {}, op).front();
  ValueRange arguments = op->getOperands().drop_front(2);
  for (StringRef step : op.get<ArrayAttr>("fused_ops").template getAsValueRange<StringAttr>()) {
    result = applyStep(step, e.term(result), arguments, op);
    if (!result)
      return fail("skerry does not know one of the ops fused into it");
  }
  return result;
}

static Outcome padAndConvolve(FusedPadConv2DOp op, Emitter &e) {
  Term padded = e.make<MirrorPadOp>({op.getInput(), op.getPaddings()}, {{"mode", op.getMode()}});
  return e.become<Conv2DOp>({padded, op.getFilter()});
}

void addFusedDecompositions(Rules &rules) {
  rules.anyRank.add<_FusedConv2DOp>(unfuse<Conv2DOp>);
  rules.anyRank.add<_FusedDepthwiseConv2dNativeOp>(unfuse<DepthwiseConv2dNativeOp>);
  rules.anyRank.add<_FusedMatMulOp>(unfuse<MatMulOp>);
  rules.anyRank.add(padAndConvolve);
}

} // namespace skerry::decompose
