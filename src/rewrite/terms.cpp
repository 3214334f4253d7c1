#include "rewrite/terms.h"

#include "kernels/cast.h"

#include <numbers>

namespace skerry {

bool isElementwise(Operation *op) {
  const OpSpec *spec = OpSpec::of(op->getName());
  return spec && tf::isTfOp(op) && spec->has(OpSpec::Elementwise);
}

Term scalarLike(double number, Term model) {
  DType dtype = dtypeOf(model);
  if (!holdsComplex(model))
    return model.emitter->number(number, dtype);
  Tensor parts = kernels::cast(Tensor::vector<double>({number, 0}),
                               dtype == DType::C64 ? DType::F32 : DType::F64);
  return model.emitter->constant(Tensor(dtype, {}, parts.storage()));
}

Term int64Scalar(int64_t value, Emitter &e) { return e.constant(Tensor::scalar(value)); }

Term int64Vector(ArrayRef<int64_t> values, Emitter &e) {
  return e.constant(Tensor::vector(values));
}

Term toIndices(Term value) {
  DType dtype = dtypeOf(value);
  if (dtype == DType::U32)
    value = value.emitter->cast(value, DType::I64);
  if (sizeOf(dtypeOf(value)) > sizeof(int32_t))
    value = apply<tf::MinimumOp>(
        apply<tf::MaximumOp>(value, dtype == DType::I64 ? -INT32_MAX : 0.0), double{INT32_MAX});
  return value.emitter->cast(value, DType::I32);
}

Term reshapeTo(Term value, ArrayRef<int64_t> shape) {
  if (hasStaticShape(value) && shapeOf(value) == shape)
    return value;
  return value.emitter->make<tf::ReshapeOp>({value, int64Vector(shape, *value.emitter)});
}

RuleSet::Function onNumbers(Term (*function)(Term)) {
  return [=](TableOp op, Emitter &e) {
    return holdsNumbers(op.getOperand(0)) ? function(e.term(op.getOperand(0))) : Outcome();
  };
}

RuleSet::Function onNumbers(Term (*function)(Term, Term)) {
  return [=](TableOp op, Emitter &e) {
    return holdsNumbers(op.getOperand(0))
               ? function(e.term(op.getOperand(0)), e.term(op.getOperand(1)))
               : Outcome();
  };
}

Term polynomial(Term x, ArrayRef<double> coefficients) {
  Term sum = x * coefficients[0] + coefficients[1];
  for (double coefficient : coefficients.drop_front(2))
    sum = sum * x + coefficient;
  return sum;
}

Term gelu(Term x, bool isApproximate) {
  Term gate =
      isApproximate
          ? apply<tf::TanhOp>(x * ((x * x * 0.044715 + 1.0) * std::sqrt(2 / std::numbers::pi)))
          : apply<tf::ErfOp>(x * (1 / std::numbers::sqrt2));
  return x * (gate * 0.5 + 0.5);
}

} // namespace skerry
