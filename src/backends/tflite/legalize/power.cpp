// Powers that POW is slow for, or gets wrong.
#include "backends/tflite/legalize/lowering.h"
#include "targets/target.h"

namespace skerry::legalize {

using namespace tf;

/// Small whole powers are products. POW is slow, and is not delegated.
static Outcome smallPower(PowOp op, Emitter &e) {
  std::optional<NumberOperand> exponent = NumberOperand::of(op);
  if (!exponent || exponent->isOnLeft)
    return {};
  Term x = e.term(op.getX());
  if (exponent->number == 1)
    return x;
  if (exponent->number == 2)
    return apply<SquareOp>(x);
  if (exponent->number == 3)
    return apply<SquareOp>(x) * x;
  return exponent->number == -1 && isFloat(x) ? 1 / x : Outcome();
}

/// How many bits the integers of `exponent` can have set. TensorFlow allows no negative ones.
static int64_t countBits(Value exponent) {
  std::optional<Ints> known = findInts(exponent);
  if (!known || known->empty())
    return 8 * static_cast<int64_t>(sizeOf(dtypeOf(exponent))) - 1;
  return llvm::bit_width<uint64_t>(std::max<int64_t>(*llvm::max_element(*known), 1));
}

/// POW computes integers in floating point, so it does not wrap around as TensorFlow does. This
/// multiplies the repeated squares of the base that the bits of the exponent choose.
static Outcome integerPower(PowOp op, Emitter &e) {
  DType dtype = dtypeOf(op.getZ());
  if (!hasFault(op, Fault::IntegerPowDoesNotWrap) || !kIntegers.contains(dtype))
    return {};
  DType wide = sizeOf(dtype) > 4 ? DType::I64 : DType::I32;
  int64_t bits = countBits(op.getY());
  SmallVector<Value> squares = {e.cast(op.getX(), wide)};
  while (std::ssize(squares) < bits)
    squares.push_back(e.term(squares.back()) * squares.back());

  Term places = e.cast(
      e.constant(Tensor::generate<int64_t>(bits, [](int64_t bit) { return int64_t{1} << bit; })),
      wide);
  // The highest bit is tested on the whole exponent, as the next power of two would not fit.
  Term exponent = e.expandDims(e.cast(op.getY(), wide), -1);
  Term lowBits = apply<FloorModOp>(exponent, e.slice(places, 0, 1, std::nullopt));
  Term isSet =
      apply<GreaterEqualOp>(bits > 1 ? e.concat({lowBits, exponent}, -1) : exponent, places);
  Term factors =
      e.select(isSet, e.make<PackOp>(squares, {{"axis", int64_t{-1}}}), e.number(1, wide));
  return e.cast(e.make<ProdOp>({factors, e.integer(-1)}), dtype);
}

void addPowerRules(Lowerings &rules) {
  rules.decompose.anyRank.add(smallPower);
  rules.decompose.anyRank.add(integerPower);
}

} // namespace skerry::legalize
