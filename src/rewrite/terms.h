// Helpers that the rules on `tf` ops share, to match producers and to build constants and formulas.
#pragma once

#include "dialects/tf_device/device_name.h"
#include "dialects/tf_type/compatibility.h"
#include "rewrite/rule_set.h"

namespace skerry {

/// The `Op` that defines `value`, if its operands may be used in its place. One that reads a TF1
/// variable would be read at another time.
template <typename Op>
Op findProducer(Value value) {
  auto op = value.getDefiningOp<Op>();
  return op && llvm::none_of(op->getOperandTypes(), isRefType) ? op : Op();
}

inline bool holdsIntegers(Value value) { return kIntegers.contains(dtypeOf(value)); }
inline bool holdsComplex(Value value) { return kComplex.contains(dtypeOf(value)); }
inline bool holdsNumbers(Value value) {
  return isFloat(value) || holdsIntegers(value) || holdsComplex(value);
}

/// Whether each element of the result of `op` depends only on that element of its operands, which
/// may be broadcast.
bool isElementwise(Operation *op);

using tf_device::deviceOf;

/// `number` as a scalar of the element type of `model`, which may be complex.
Term scalarLike(double number, Term model);

Term int64Scalar(int64_t value, Emitter &e);
Term int64Vector(ArrayRef<int64_t> values, Emitter &e);

/// An integer tensor as int32, with the elements that are out of its range at its ends.
Term toIndices(Term value);

/// A reshape by an int64 operand; nothing if `value` has the static `shape` already.
Term reshapeTo(Term value, ArrayRef<int64_t> shape);

/// The quotient by `Div`, which unlike the `RealDiv` of `/` also takes integers.
inline Term divide(Term left, Operand right) { return apply<tf::DivOp>(left, right); }

/// A new `Op` with just the given type and attributes, which is neither inferred nor folded.
template <typename Op>
Op declare(Emitter &e, TypeRange types, ValueRange operands, ArrayRef<NamedAttribute> attrs = {}) {
  OpBuilder builder(e.getContext());
  builder.setInsertionPointToEnd(&e.getDraft());
  return tf::create<Op>(builder, operands.front().getLoc(), types, operands, attrs);
}

/// `coefficients` start with that of the highest power.
Term polynomial(Term x, ArrayRef<double> coefficients);

/// GELU, by the error function or else by tanh.
Term gelu(Term x, bool isApproximate);

/// The rule that replaces an op on numbers by `function` of its operands.
RuleSet::Function onNumbers(Term (*function)(Term));
RuleSet::Function onNumbers(Term (*function)(Term, Term));

} // namespace skerry
