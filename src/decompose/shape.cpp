// Ops that measure, fill, copy or transpose a tensor.
#include "decompose/families.h"

namespace skerry::decompose {

using namespace tf;

static Outcome shapeOfEach(ShapeNOp op, Emitter &e) {
  SmallVector<Value> shapes;
  for (Value input : op->getOperands())
    shapes.push_back(e.make<ShapeOp>(dtypeOf(op.getResult()), input));
  return shapes;
}

static Outcome rank(RankOp op, Emitter &e) { return e.size(e.shape(op.getInput()), 0); }

static Outcome size(SizeOp op, Emitter &e) {
  Term shape = e.make<ShapeOp>(dtypeOf(op.getOutput()), op.getInput());
  return e.make<ProdOp>({shape, scalarLike(0, shape)});
}

static Rules::Function filledLike(double number) {
  return [=](TableOp op, Emitter &e) -> Outcome {
    return e.make<FillOp>({e.shape(op.getOperand(0)), e.number(number, dtypeOf(op.getResult()))});
  };
}

static Outcome empty(EmptyOp op, Emitter &e) {
  Term zero = e.constant(Tensor::zeros(dtypeOf(op.getOutput()), {}));
  return e.make<BroadcastToOp>({zero, op.getShape()});
}

static Outcome linSpace(LinSpaceOp op, Emitter &e) {
  Term start = e.term(op.getStart()), count = e.cast(op.getNum(), DType::I32);
  Term gaps = e.cast(apply<MaximumOp>(count - 1.0, 1.0), dtypeOf(start));
  return start + e.cast(e.range(count), dtypeOf(start)) * ((e.term(op.getStop()) - start) / gaps);
}

static Outcome conjugateTranspose(ConjugateTransposeOp op, Emitter &e) {
  Term x = e.term(op.getX());
  return e.make<TransposeOp>({holdsComplex(x) ? apply<ConjOp>(x) : x, op.getPerm()});
}

void addShapeDecompositions(Rules &rules) {
  rules.anyRank.add(shapeOfEach);
  rules.anyRank.add(rank);
  rules.anyRank.add<ZerosLikeOp>(filledLike(0));
  rules.anyRank.add<OnesLikeOp>(filledLike(1));
  rules.anyRank.add(size);
  rules.anyRank.add(empty);
  rules.anyRank.add<GuaranteeConstOp, DeepCopyOp>(direct<IdentityOp>);
  rules.anyRank.add(conjugateTranspose);
  rules.anyRank.add(linSpace);
}

} // namespace skerry::decompose
