// TensorFlow's own quantization ops, in float arithmetic.
#include "decompose/families.h"

namespace skerry::decompose {

using namespace tf;

namespace {

/// The integers that a quantized type has.
struct Levels {
  Levels(int64_t bits, bool isSigned)
      : lowest(isSigned ? -std::ldexp(1, bits - 1) : 0), highest(lowest + std::ldexp(1, bits) - 1) {
  }
  double lowest, highest;
};

} // namespace

/// The bound `limit`, of the whole input or of each slice along the op's axis, shaped to broadcast.
static Term alongAxis(Value limit, TableOp op, Emitter &e) {
  auto axis = op.get<int64_t>("axis", -1);
  Ints shape(axis < 0 ? 0 : rankOf(op.getOperand(0)) - axis, 1);
  if (axis >= 0)
    shape.front() = -1;
  return e.reshape(limit, shape);
}

static Error checkAxis(TableOp op) {
  auto axis = op.get<int64_t>("axis", -1);
  if (axis < -1 || axis >= rankOf(op.getOperand(0)))
    return fail("there is no axis {0}", axis);
  return Error::success();
}

static std::pair<Term, Term> findRange(TableOp op, Emitter &e) {
  Value input = op.getOperand(0);
  if (!op.get<bool>("range_given")) {
    Ints others = axesBetween(0, rankOf(input));
    llvm::erase(others, op.get<int64_t>("axis", -1));
    return {e.make<MinOp>({input, e.integers(others)}, {{"keep_dims", true}}),
            e.make<MaxOp>({input, e.integers(others)}, {{"keep_dims", true}})};
  }
  if (op->getNumOperands() == 1)
    return {e.number(op.get<float>("input_min"), DType::F32),
            e.number(op.get<float>("input_max"), DType::F32)};
  return {alongAxis(op.getOperand(1), op, e), alongAxis(op.getOperand(2), op, e)};
}

/// Zero stays zero, and the side of the range that needs the larger step sets it.
static Outcome quantizeAndDequantize(TableOp op, Emitter &e) {
  SKERRY_TRY(checkAxis(op));
  Term x = e.term(op.getOperand(0));
  int64_t bits = op->getNumOperands() == 4 ? findInt(op.getOperand(3)).value_or(0)
                                           : op.get<int64_t>("num_bits");
  if (dtypeOf(x) != DType::F32 || bits < 2 || bits > 24)
    return fail("it needs float32, and a constant of 2 to 24 bits");
  Levels levels(bits, op.get<bool>("signed_input"));
  levels.lowest += levels.lowest < 0 && op.get<bool>("narrow_range");

  auto [low, high] = findRange(op, e);
  auto scaleFor = [&](double level, Term bound) {
    return e.select(apply<GreaterOp>(bound * level, 0.0), level / bound,
                    e.number(std::numeric_limits<float>::max(), DType::F32));
  };
  Term fromLow = scaleFor(levels.lowest, low), fromHigh = scaleFor(levels.highest, high);
  Term isLowWider = apply<LessOp>(fromLow, fromHigh);
  Term step = e.select(isLowWider, low / std::min(levels.lowest, -1.0), high / levels.highest);
  if (op.get<bool>("range_given"))
    x = apply<MaximumOp>(apply<MinimumOp>(x, e.select(isLowWider, step * levels.highest, high)),
                         e.select(isLowWider, low, step * levels.lowest));
  Term scaled = x * apply<MinimumOp>(fromLow, fromHigh);
  return (op.get<StringRef>("round_mode") == "HALF_UP" ? roundHalfUp(scaled)
                                                       : apply<RoundOp>(scaled)) *
         step;
}

/// How graphs with compressed weights expand them.
static Outcome dequantize(DequantizeOp op, Emitter &e) {
  SKERRY_TRY(checkAxis(op));
  std::optional<Tensor> stored = findConstant(op.getInput());
  DType dtype = dtypeOf(op.getInput());
  if (!stored || sizeOf(dtype) > 2)
    return fail("its input is not a constant of 8 or 16 bits");
  bool isSigned = dtype == DType::QI8 || dtype == DType::QI16;
  DType plain = sizeOf(dtype) == 1 ? (isSigned ? DType::I8 : DType::U8)
                                   : (isSigned ? DType::I16 : DType::U16);
  Term x = e.cast(e.constant(Tensor(plain, stored->shape(), stored->storage())), DType::F32);
  Term low = alongAxis(op.getMinRange(), op, e), high = alongAxis(op.getMaxRange(), op, e);
  Levels levels(8 * sizeOf(dtype), isSigned);

  if (op.getMode() == "SCALED") {
    Term step = high / levels.highest;
    x = x * (isSigned ? apply<MaximumOp>(low / (levels.lowest + op.getNarrowRange()), step) : step);
  } else {
    Term step = (high - low) / (levels.highest - levels.lowest);
    if (op.getMode() == "MIN_FIRST") { // which starts at a whole number of steps
      Term steps = apply<SignOp>(low) * roundHalfUp(apply<AbsOp>(low / step));
      low = e.select(apply<EqualOp>(step, 0.0), low, steps * step);
    }
    x = (x - levels.lowest) * step + low;
  }
  return e.cast(x, dtypeOf(op.getResult()));
}

Expected<FakeQuantLevels> FakeQuantLevels::of(TableOp op, Emitter &e) {
  auto bits = op.get<int64_t>("num_bits");
  if (bits < 2 || bits > 16)
    return fail("it needs 2 to 16 bits");
  auto bound = [&](unsigned position, StringRef name) {
    return op->getNumOperands() > 1 ? e.term(op.getOperand(position))
                                    : e.number(op.get<float>(name), DType::F32);
  };
  Term low = bound(1, "min"), high = bound(2, "max");
  double lowest = op.get<bool>("narrow_range"), highest = (1 << bits) - 1;
  Term step = divide(high - low, highest - lowest);
  Term zero = roundHalfUp(
      apply<MaximumOp>(apply<MinimumOp>(lowest - apply<DivNoNanOp>(low, step), highest), lowest));
  return FakeQuantLevels{(lowest - zero) * step, (highest - zero) * step, step,
                         apply<DivNoNanOp>(scalarLike(highest - lowest, low), high - low)};
}

/// Counts steps from zero, as TensorFlow's kernel does, so that zero stays exact.
static Outcome roundToLevels(TableOp op, Emitter &e) {
  auto [first, last, step, perStep] = SKERRY_TRY(FakeQuantLevels::of(op, e));
  Term clamped = apply<MaximumOp>(apply<MinimumOp>(e.term(op.getOperand(0)), last), first);
  return roundHalfUp((clamped - first) * perStep - roundHalfUp(-first * perStep)) * step;
}

void addQuantizationDecompositions(Rules &rules) {
  rules.anyRank.add<FakeQuantWithMinMaxArgsOp, FakeQuantWithMinMaxVarsOp,
                    FakeQuantWithMinMaxVarsPerChannelOp>(roundToLevels);
  rules.add<QuantizeAndDequantizeOp, QuantizeAndDequantizeV2Op, QuantizeAndDequantizeV3Op,
            QuantizeAndDequantizeV4Op>(quantizeAndDequantize);
  rules.add(dequantize);
}

} // namespace skerry::decompose
