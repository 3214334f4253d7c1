// Recognizes builtins that a model spells out as a formula.
#include "backends/tflite/optimize/optimizations.h"
#include "dialects/tfl/builtin.h"
#include "kernels/elementwise.h"
#include "shapes/window.h"
#include "targets/target.h"

namespace skerry::optimize {

using namespace tfl;

/// The operand of the `Op` that gives `value` and nothing else; or null.
template <typename Op>
static Value inputOf(Value value) {
  Op op = findPlainProducer<Op>(value);
  return op ? op.getOperand(0) : nullptr;
}

/// `x` if `value` is `Op(x, number)`; or null.
template <typename Op>
static Value besides(double number, Value value) {
  Op op = findPlainProducer<Op>(value);
  std::optional<NumberOperand> operand = op ? NumberOperand::of(op) : std::nullopt;
  bool fits = operand && isClose(operand->number, number) &&
              (!operand->isOnLeft || Op::spec().has(OpSpec::Commutative));
  return fits ? operand->other : nullptr;
}

/// `x` if `value` is the `Op` of each row of `x`, in a shape that broadcasts over the row; or null.
template <typename Op>
static Value rowsReducedTo(Value value) {
  Op op = findPlainProducer<Op>(value);
  if (!op || !isLastAxis(op.getOperand(1), op.getOperand(0)))
    return nullptr;
  return op.getKeepDims() || rankOf(op.getOperand(0)) == 1 ? op.getOperand(0) : nullptr;
}

/// A softmax subtracts the largest logit itself.
static Value withoutCentering(Value logits) {
  auto difference = logits.getDefiningOp<SubOp>();
  bool isCentered =
      difference && activationOf(difference) == "NONE" &&
      rowsReducedTo<ReduceMaxOp>(difference.getOperand(1)) == difference.getOperand(0);
  return isCentered ? difference.getOperand(0) : logits;
}

static bool isCandidate(TableOp op) {
  return isFloat32(op.getResult()) && activationOf(op) == "NONE" &&
         rankOf(op.getResult()) <= Target::of(op).delegate.maxRank;
}

/// `exp(x) / sum(exp(x))`
static Outcome softmax(DivOp op, Emitter &e) {
  auto exp = op.getOperand(0).getDefiningOp<ExpOp>();
  if (!exp || !isCandidate(op) || !exp.getResult().hasNUses(2) ||
      rowsReducedTo<SumOp>(op.getOperand(1)) != exp.getResult())
    return {};
  return e.become<SoftmaxOp>(withoutCentering(exp.getOperand(0)), {{"beta", 1.0}});
}

/// A softmax does not see a shift of all logits, such as the 1e-9 that Hugging Face's models add. A
/// large one would round the logits, which shows.
static Outcome dropShift(SoftmaxOp op, Emitter &e) {
  auto sum = findPlainProducer<AddOp>(op.getOperand(0));
  std::optional<NumberOperand> shift = sum ? NumberOperand::of(sum) : std::nullopt;
  if (!shift || !isFloat32(op.getOperand(0)) || !(std::abs(shift->number) <= 1) ||
      shift->other.getType() != op.getOperand(0).getType())
    return {};
  return e.remake(op, shift->other);
}

/// `x - log(sum(exp(x)))`
static Outcome logSoftmax(SubOp op, Emitter &e) {
  if (inputOf<ExpOp>(rowsReducedTo<SumOp>(inputOf<LogOp>(op.getOperand(1)))) != op.getOperand(0) ||
      !isCandidate(op))
    return {};
  return e.become<LogSoftmaxOp>(withoutCentering(op.getOperand(0)));
}

/// `1 / (1 + exp(-x))`
static Outcome sigmoid(DivOp op, Emitter &e) {
  std::optional<NumberOperand> one = NumberOperand::of(op);
  Value exponent = one && one->isOnLeft && one->number == 1
                       ? inputOf<ExpOp>(besides<AddOp>(1, one->other))
                       : nullptr;
  if (!exponent || !isCandidate(op))
    return {};
  // A layer before may have taken the negation in, and then takes this one too.
  Value x = inputOf<NegOp>(exponent);
  return e.become<LogisticOp>(x ? x : e.make<NegOp>(exponent.getType(), exponent));
}

/// The other operand and `n`, if `op` divides it by `n` or multiplies it by `1 / n`.
static std::optional<std::pair<Value, double>> matchQuotient(TableOp op) {
  std::optional<NumberOperand> operand = NumberOperand::of(op);
  if (!operand || (isa<DivOp>(op.getOperation()) && operand->isOnLeft))
    return std::nullopt;
  return {{operand->other, isa<DivOp>(op.getOperation()) ? operand->number : 1 / operand->number}};
}

/// `sum(x) / n`, over `n` elements.
static Outcome mean(TableOp op, Emitter &e) {
  std::optional<std::pair<Value, double>> count = matchQuotient(op);
  auto sum = count ? findPlainProducer<SumOp>(count->first) : SumOp();
  std::optional<Ints> given = sum ? findInts(sum.getOperand(1)) : std::nullopt;
  if (!given || !isCandidate(op) || !isRanked(sum.getOperand(0)))
    return {};
  ArrayRef<int64_t> shape = shapeOf(sum.getOperand(0));
  std::optional<Ints> axes = normalizeAxes(*given, std::ssize(shape));
  std::optional<int64_t> summed = axes ? checkedElementCount(permuted(shape, *axes)) : std::nullopt;
  if (summed.value_or(0) == 0 || *summed > kLongestSum ||
      !isClose(count->second, static_cast<double>(*summed)))
    return {};
  return e.become<MeanOp>(sum->getOperands(), {{"keep_dims", sum.getKeepDims()}});
}

/// `(x * n) / n`, which is left where a pool or a hard swish was found before its last factor.
static Outcome cancelFactor(DivOp op, Emitter &) {
  std::optional<NumberOperand> count = NumberOperand::of(op);
  Value x = count && !count->isOnLeft ? besides<MulOp>(count->number, count->other) : nullptr;
  bool isOfIdiom = x && isa_and_present<AveragePool2DOp, HardSwishOp>(x.getDefiningOp());
  return isOfIdiom && isCandidate(op) && std::isnormal(count->number) ? x : Outcome();
}

/// The sum of each window of a padded image, over how many of its elements are no padding.
static Outcome averageWithoutPadding(DivOp op, Emitter &e) {
  auto product = findPlainProducer<MulOp>(op.getOperand(0));
  std::optional<NumberOperand> factor = product ? NumberOperand::of(product) : std::nullopt;
  auto pool = findPlainProducer<AveragePool2DOp>(factor ? factor->other : nullptr);
  auto pad = pool ? pool.getInput().getDefiningOp<PadOp>() : PadOp();
  std::optional<Tensor> counts = pad ? findConstant(op.getOperand(1)) : std::nullopt;
  if (!counts || !isCandidate(op) || pool.getPadding() != "VALID" || !hasRank(pad.getInput(), 4) ||
      !keepsShape(op.getOperand(1), shapeOf(pool.getResult())) ||
      factor->number != static_cast<double>(pool.getFilterHeight() * pool.getFilterWidth()))
    return {};
  WindowAxis axes[] = {{pool.getFilterHeight(), pool.getStrideH()},
                       {pool.getFilterWidth(), pool.getStrideW()}};
  Ints same = {0, 0}, covered[2];
  for (auto [index, axis] : llvm::enumerate(axes)) {
    int64_t size = shapeOf(pad.getInput())[index + 1];
    auto amounts = size == kDynamicDim ? std::nullopt : axis.samePadding(size);
    if (!amounts)
      return {};
    same.append({amounts->first, amounts->second});
    for (int64_t start = -amounts->first; start + amounts->first < size; start += axis.stride)
      covered[index].push_back(std::min(start + axis.size.value(), size) -
                               std::max<int64_t>(start, 0));
  }
  same.append({0, 0});
  int64_t width = std::ssize(covered[1]);
  Tensor wanted = Tensor::generate<float>({std::ssize(covered[0]), width, 1}, [&](int64_t i) {
    return static_cast<float>(covered[0][i / width] * covered[1][i % width]);
  });
  if (findInts(pad.getPadding()) != same ||
      !isWithin(0, kernels::applyToFloats(kernels::Binary::Sub, *counts, wanted)))
    return {};
  return e.remake(pool, pad.getInput(), {{"padding", StringRef("SAME")}});
}

/// Whether a kernel with one accumulator may lose the sum of a row of `x`.
static bool hasLongRows(Value x) {
  return shapeOf(x).back() == kDynamicDim || shapeOf(x).back() > kLongestSum;
}

/// `x * rsqrt(max(sum(x^2), 1e-12))`. The kernel has that very bound, so no other will do.
static Outcome l2Normalization(MulOp op, Emitter &e) {
  constexpr double kSmallestSum = 1e-12;
  for (unsigned side : {0, 1}) {
    Value x = op.getOperand(side),
          sum = besides<MaximumOp>(kSmallestSum, inputOf<RsqrtOp>(op.getOperand(1 - side)));
    if (inputOf<SquareOp>(rowsReducedTo<SumOp>(sum)) == x && isCandidate(op) && rankOf(x) <= 4 &&
        !hasLongRows(x))
      return e.become<L2NormalizationOp>(x);
  }
  return {};
}

/// `x > 0 ? x : exp(x) - 1` and `x > 0 ? x : x * slope`. The two sides agree at 0.
static Outcome rectifier(TableOp op, Emitter &e) {
  Value x = op.getOperand(1), condition = op.getOperand(0);
  Operation *test = condition.getDefiningOp();
  std::optional<NumberOperand> bound =
      isa_and_present<GreaterOp, GreaterEqualOp>(test) ? NumberOperand::of(test) : std::nullopt;
  if (!bound || bound->isOnLeft || bound->number != 0 || bound->other != x || !isCandidate(op))
    return {};
  if (auto product = findPlainProducer<MulOp>(op.getOperand(2))) {
    std::optional<NumberOperand> slope = NumberOperand::of(product);
    return slope && slope->other == x ? e.become<LeakyReluOp>(x, {{"alpha", slope->number}})
                                      : Outcome();
  }
  Value exponent = inputOf<ExpOp>(besides<SubOp>(1, op.getOperand(2)));
  // JAX keeps the unused side from overflowing.
  if (Operation *guard = exponent && exponent != x ? exponent.getDefiningOp() : nullptr;
      isa_and_present<SelectOp, SelectV2Op>(guard) && guard->getOperand(0) == condition &&
      isRanked(x) && keepsShape(guard->getOperand(1), shapeOf(x)))
    exponent = guard->getOperand(2);
  return exponent == x ? e.become<EluOp>(x) : Outcome();
}

void addIdiomRules(Rules &rules) {
  rules.add(softmax);
  rules.add(dropShift);
  rules.add(logSoftmax);
  rules.add(sigmoid);
  rules.add<DivOp, MulOp>(mean);
  rules.add(cancelFactor);
  rules.add(averageWithoutPadding);
  rules.add(l2Normalization);
  rules.add<SelectOp, SelectV2Op>(rectifier);
}

} // namespace skerry::optimize
