// Recognizes the functions that JAX expands into formulas. A rule guesses the function's operands,
// drafts JAX's formula for them, and compares that with what the model has.
#include "prepare/idioms/idioms.h"
#include "rewrite/terms.h"

namespace skerry::prepare {

using namespace tf;

namespace {

class FormulaComparison {
public:
  /// Whether `given` is computed in the same way as `drafted`, from the same values.
  bool isSame(Value given, Value drafted) {
    if (given == drafted)
      return true;
    if (auto found = known.find({given, drafted}); found != known.end())
      return found->second;
    bool result = compare(given, drafted);
    return known[{given, drafted}] = result;
  }

private:
  bool compare(Value given, Value drafted) {
    if (given.getType() != drafted.getType())
      return false;
    if (isConstant(given) || isConstant(drafted)) {
      std::optional<double> left = findUniform(given), right = findUniform(drafted);
      return left && right && (isFloat(given) ? isClose(*left, *right) : *left == *right);
    }
    auto left = given.getDefiningOp<TableOp>(), right = drafted.getDefiningOp<TableOp>();
    // Only the drafted ops are compared, and those have no attributes that matter.
    if (!left || !right || left->getName() != right->getName() || right->getParentOp())
      return false;
    auto areSame = [&](auto operands) {
      return llvm::equal(left->getOperands(), operands,
                         [&](Value one, Value other) { return isSame(one, other); });
    };
    return areSame(right->getOperands()) || (left.getSpec().has(OpSpec::Commutative) &&
                                             areSame(llvm::reverse(right->getOperands())));
  }

  DenseMap<std::pair<Value, Value>, bool> known;
};

bool isFormula(TableOp op, Term drafted) {
  return FormulaComparison().isSame(op.getResult(), drafted);
}

/// The first operand of the `Op` that gives `value`; null if there is none, or `value` is null.
template <typename Op>
Value operandOf(Value value) {
  Op op = value ? value.getDefiningOp<Op>() : Op();
  return op ? op.getOperand(0) : nullptr;
}

/// The exact GELU has this in it.
Outcome erfc(SelectV2Op op, Emitter &e) {
  Term x = e.term(operandOf<AbsOp>(operandOf<LessOp>(op.getCondition())));
  if (!x || dtypeOf(x) != DType::F32 || !op.getT().getDefiningOp<SubOp>())
    return {};
  Term square = x * x, size = apply<AbsOp>(x), inverse = 1 / square;
  Term series = e.select(
      apply<LessOp>(size, 2.0),
      polynomial(inverse, {2.326820e-02, -0.138703942, 0.368742466, -0.582473278, 0.621000468,
                           -0.494451523, 0.340488, -0.274112701, 0.563825965}),
      polynomial(inverse, {-10.477664, 12.9772, -7.49551868, 2.92101908, -1.01526523, 0.42184633,
                           -0.282076746, 0.564189494}));
  Term tail = e.select(apply<LessOp>(-square, -88.7228394), scalarLike(0, x),
                       apply<ExpOp>(-square) * (1 / size) * series);
  Term erf = x * polynomial(square, {7.85386146e-5, -8.0101937e-4, 0.00518832775, -0.0268538129,
                                     0.112835854, -0.37612626, 1.12837911});
  Term formula =
      e.select(apply<LessOp>(size, 1.0), 1 - erf, e.select(apply<LessOp>(x, 0.0), 2 - tail, tail));
  return isFormula(op, formula) ? apply<ErfcOp>(x) : Outcome();
}

Outcome sigmoid(RealDivOp op, Emitter &e) {
  auto sum = op.getY().getDefiningOp<AddV2Op>();
  for (Value term : sum ? ValueRange(sum->getOperands()) : ValueRange())
    if (Term x = e.term(operandOf<NegOp>(operandOf<ExpOp>(term)));
        x && isFloat(x) && isFormula(op, 1 / (1 + apply<ExpOp>(-x))))
      return apply<SigmoidOp>(x);
  return {};
}

Outcome softplus(SelectV2Op op, Emitter &e) {
  Term x = e.term(operandOf<SubOp>(operandOf<NotEqualOp>(op.getCondition())));
  if (!x || !isFloat(x))
    return {};
  Term distance = x - 0.0;
  Term formula =
      e.select(apply<NotEqualOp>(distance, distance), x + 0.0,
               apply<MaximumOp>(x, 0.0) + apply<Log1pOp>(apply<ExpOp>(-apply<AbsOp>(distance))));
  return isFormula(op, formula) ? apply<SoftplusOp>(x) : Outcome();
}

Outcome elu(SelectV2Op op, Emitter &e) {
  Term x = e.term(op.getT());
  if (operandOf<GreaterOp>(op.getCondition()) != x || !isFloat(x))
    return {};
  Term isPositive = apply<GreaterOp>(x, 0.0);
  Term below = apply<Expm1Op>(e.select(isPositive, scalarLike(0, x), x));
  return isFormula(op, e.select(isPositive, x, 1 * below)) ? apply<EluOp>(x) : Outcome();
}

/// Python's `%` corrects the remainder that has the sign of the dividend.
Outcome floorMod(SelectV2Op op, Emitter &e) {
  auto remainder = op.getE().getDefiningOp<TruncateModOp>();
  if (!remainder || !holdsIntegers(op.getE()))
    return {};
  Term rest = e.term(op.getE()), y = e.term(remainder.getY());
  Term signsDiffer = apply<NotEqualOp>(apply<LessOp>(rest, 0.0), apply<LessOp>(y, 0.0));
  Term isOff = apply<LogicalAndOp>(signsDiffer, apply<NotEqualOp>(rest, 0.0));
  return isFormula(op, e.select(isOff, rest + y, rest))
             ? e.make<FloorModOp>(remainder->getOperands())
             : Outcome();
}

/// And its `//` the quotient that is rounded toward zero.
Outcome floorDiv(SelectV2Op op, Emitter &e) {
  auto division = op.getE().getDefiningOp<TruncateDivOp>();
  if (!division || !holdsIntegers(op.getE()))
    return {};
  Term quotient = e.term(op.getE()), x = e.term(division.getX()), y = e.term(division.getY());
  Term isOff = apply<LogicalAndOp>(apply<NotEqualOp>(apply<SignOp>(x), apply<SignOp>(y)),
                                   apply<NotEqualOp>(apply<TruncateModOp>(x, y), 0.0));
  return isFormula(op, e.select(isOff, quotient - 1.0, quotient)) ? apply<FloorDivOp>(x, y)
                                                                  : Outcome();
}

} // namespace

void addFormulaIdioms(Rules &rules) {
  for (auto rule : {erfc, softplus, elu, floorMod, floorDiv})
    rules.add(rule);
  rules.add(sigmoid);
}

} // namespace skerry::prepare
