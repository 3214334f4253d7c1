// Canonicalization patterns for arithmetic `tf` ops, such as `x + -y` to `x - y`.
#include "compat/canonical/forms.h"
#include "kernels/cast.h"
#include "kernels/spectral.h"

namespace skerry::compat {

using namespace tf;

/// Reading a larger constant through would cost more than any rewrite gains.
constexpr int64_t kMostElements = 1 << 16;

/// The elements of a constant, with the two parts of a complex number side by side.
static std::optional<Tensor> findRealParts(Value value) {
  std::optional<Tensor> constant = holdsNumbers(value) ? findConstant(value) : std::nullopt;
  if (!constant || constant->count() > kMostElements)
    return std::nullopt;
  if (!holdsComplex(value))
    return kernels::cast(*constant, DType::F64);
  DType part = constant->dtype() == DType::C64 ? DType::F32 : DType::F64;
  return kernels::cast(Tensor(part, {constant->count(), 2}, constant->storage()), DType::F64);
}

/// The operand that `op` combines with the single `number`; or null.
static Value findCombinedWith(Operation *op, double number) {
  std::optional<NumberOperand> operand = op ? NumberOperand::of(op) : std::nullopt;
  if (!operand || operand->number != number ||
      elementCount(shapeOf(op->getOperand(!operand->isOnLeft))) != 1)
    return nullptr;
  return operand->other;
}

static Outcome addNumbers(AddOp op, Emitter &e) {
  return holdsNumbers(op.getZ()) ? direct<AddV2Op>(op, e) : Outcome(); // `Add` also joins strings
}

static Outcome addNegated(AddV2Op op, Emitter &e) {
  for (unsigned side : {0, 1})
    if (auto negation = findProducer<NegOp>(op.getOperand(side)))
      return e.become<SubOp>({op.getOperand(1 - side), negation.getX()});
  return {};
}

static Outcome subtractNegated(SubOp op, Emitter &e) {
  auto negation = findProducer<NegOp>(op.getY());
  return negation ? e.become<AddV2Op>({op.getX(), negation.getX()}) : Outcome();
}

/// For complex numbers `SquaredDifference` is the squared distance, which the square is not.
static Outcome squareOfDifference(SquareOp op, Emitter &e) {
  auto difference = findProducer<SubOp>(op.getX());
  return difference && !holdsComplex(op.getX())
             ? e.become<SquaredDifferenceOp>(difference->getOperands())
             : Outcome();
}

static Outcome logarithm(LogOp op, Emitter &e) {
  if (auto softmax = findProducer<SoftmaxOp>(op.getX()))
    return e.become<LogSoftmaxOp>(softmax.getLogits());
  Value x = findCombinedWith(findProducer<AddV2Op>(op.getX()), 1);
  return x ? e.become<Log1pOp>(x) : Outcome();
}

static Outcome divideByRoot(TableOp op, Emitter &e) {
  auto root = findProducer<SqrtOp>(op.getOperand(1));
  if (!root)
    return {};
  Term inverse = apply<RsqrtOp>(e.term(root.getX()));
  if (isa<XdivyOp>(op.getOperation()))
    return e.become<MulNoNanOp>({inverse, op.getOperand(0)});
  return e.become<MulOp>({op.getOperand(0), inverse});
}

/// Only a power of two has an exact reciprocal, and only a modest one has it in every float type.
static Outcome divideByPowerOfTwo(RealDivOp op, Emitter &e) {
  std::optional<Tensor> divisor = isFloat(op.getY()) ? findRealParts(op.getY()) : std::nullopt;
  auto isInvertible = [](double number) {
    int exponent = 0;
    return std::abs(std::frexp(number, &exponent)) == 0.5 && std::abs(exponent) < 14;
  };
  if (!divisor || !llvm::all_of(divisor->values<double>(), isInvertible))
    return {};
  return e.become<MulOp>({op.getX(), apply<ReciprocalOp>(e.term(op.getY()))});
}

/// The rule for an op that is `Op`, except that it gives zero where its second operand is zero.
template <typename Op>
static Outcome unguarded(TableOp op, Emitter &e) {
  Value guard = op.getOperand(1);
  std::optional<Tensor> parts = findRealParts(guard);
  if (!parts)
    return {};
  ArrayRef<double> numbers = parts->values<double>();
  size_t width = holdsComplex(guard) ? 2 : 1, zeros = 0;
  for (size_t first = 0; first < numbers.size(); first += width)
    zeros += numbers[first] == 0 && numbers[first + width - 1] == 0;
  if (zeros == 0)
    return direct<Op>(op, e);
  return zeros * width == numbers.size() && hasStaticShape(guard) ? guard : Outcome();
}

/// The evaluator leaves this op, because the lowering to TFLite wants the two parts.
static Outcome complexConstant(ComplexOp op, Emitter &e) {
  std::optional<Tensor> real = findConstant(op.getReal()), imaginary = findConstant(op.getImag());
  DType part = dtypeOf(op.getOut()) == DType::C64 ? DType::F32 : DType::F64;
  if (!real || !imaginary || real->shape() != imaginary->shape() || real->dtype() != part ||
      real->count() > kMostElements)
    return {};
  return e.constant(kernels::joinComplex(*real, *imaginary));
}

static Outcome maximumWithZero(MaximumOp op, Emitter &e) {
  Value x = findCombinedWith(op, 0);
  bool lacksKernel = dtypeOf(op.getZ()) == DType::I32 && deviceOf(op).contains("GPU");
  return x && !lacksKernel ? e.become<ReluOp>(x) : Outcome();
}

static Outcome reluOfMinimum(ReluOp op, Emitter &e) {
  Value x = findCombinedWith(findProducer<MinimumOp>(op.getFeatures()), 6);
  return x ? e.become<Relu6Op>(x) : Outcome();
}

Term multiplyMatrices(TableOp op, Term x, Term y) {
  bool adjointX = op.get<bool>("adj_x"), adjointY = op.get<bool>("adj_y");
  auto conjugateIf = [](bool isAdjoint, Term matrix) {
    return isAdjoint && holdsComplex(matrix) ? apply<ConjOp>(matrix) : matrix;
  };
  return x.emitter->make<MatMulOp>({conjugateIf(adjointX, x), conjugateIf(adjointY, y)},
                                   {{"transpose_a", adjointX},
                                    {"transpose_b", adjointY},
                                    {"grad_a", op.get<bool>("grad_x")},
                                    {"grad_b", op.get<bool>("grad_y")}});
}

static Outcome plainMatmul(TableOp op, Emitter &e) {
  Term x = e.term(op.getOperand(0)), y = e.term(op.getOperand(1));
  return hasRank(x, 2) && hasRank(y, 2) ? multiplyMatrices(op, x, y) : Outcome();
}

void addArithmeticForms(RuleSet &rules) {
  rules.add(addNumbers);
  rules.add(addNegated);
  rules.add(subtractNegated);
  rules.add(squareOfDifference);
  rules.add(logarithm);
  rules.add<DivOp, RealDivOp, XdivyOp>(divideByRoot);
  rules.add(divideByPowerOfTwo);
  rules.add(complexConstant);
  rules.add<DivNoNanOp>(unguarded<DivOp>);
  rules.add<MulNoNanOp>(unguarded<MulOp>);
  rules.add(maximumWithZero);
  rules.add(reluOfMinimum);
  rules.add<BatchMatMulOp, BatchMatMulV2Op>(plainMatmul);
}

} // namespace skerry::compat
