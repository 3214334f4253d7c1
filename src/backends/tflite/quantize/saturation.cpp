#include "backends/tflite/quantize/saturation.h"

#include "backends/tflite/quantize/constants.h"
#include "dialects/tf/ops.h"

namespace skerry::quantize {

using namespace tfl;

constexpr StringRef kReach = "skerry.reach";

static std::optional<Range> findFullRange(Value value, const Profiles &profiles) {
  const auto *entry = profiles.find(value);
  if (entry == profiles.end() || entry->second.rows() == 0)
    return std::nullopt;
  return entry->second.fullRange();
}

/// The constant that `op` adds, and how large the other term of that sum can be.
static std::optional<std::pair<OpOperand *, double>> findAddend(Operation *op,
                                                                const Profiles &profiles) {
  if (isa<AddOp, SubOp>(op)) {
    unsigned index = isConstant(op->getOperand(0)) ? 0 : 1;
    if (std::optional<Range> other = findFullRange(op->getOperand(1 - index), profiles))
      return std::pair(&op->getOpOperand(index), other->reach());
  } else if (hasConstantWeights(op)) {
    std::optional<Range> input = findFullRange(op->getOperand(Scheme::of(op).input), profiles);
    std::optional<Tensor> weights = findFloats(op->getOperand(1));
    if (input && weights) {
      constexpr double kUnseen = 4; // inputs are given a range of up to so many times theirs
      double largestProduct = input->reach() * kernels::findRanges(*weights).front().reach();
      return std::pair(&op->getOpOperands().back(),
                       kUnseen * largestProduct * static_cast<double>(findFanIn(op).value_or(1)));
    }
  }
  return std::nullopt;
}

std::optional<SaturatingConstant> SaturatingConstant::of(Operation *op, const Profiles &profiles,
                                                         Range resultRange) {
  constexpr double kFar = 4;
  auto exceeds = [](Value value, double bound) {
    std::optional<Tensor> values = findFloats(value);
    return values && kernels::findRanges(*values).front().reach() > kFar * bound;
  };
  // Looking at the small operands first saves reading the weights.
  double margin = 1.5 * resultRange.reach();
  ValueRange candidates = op->getOperands().take_back(isLayer(op) ? 1 : 2);
  if ((!isa<AddOp, SubOp>(op) && !isLayer(op)) || margin == 0 ||
      llvm::none_of(candidates, [&](Value value) { return exceeds(value, margin); }))
    return std::nullopt;
  auto addend = findAddend(op, profiles);
  if (!addend || !exceeds(addend->first->get(), margin + addend->second))
    return std::nullopt;
  double bound = margin + addend->second;
  return SaturatingConstant{addend->first, {-bound, bound}};
}

void SaturatingConstant::clamp() const {
  if (std::optional<Tensor> values = findFloats(use->get()))
    replaceConstant(*use, kernels::clampTo(*values, bounds));
}

void noteReaches(const Profiles &profiles) {
  for (const auto &[value, profile] : profiles) {
    Operation *op = value.getDefiningOp();
    auto known = op ? op->getAttrOfType<FloatAttr>(kReach) : nullptr;
    double reach = std::max(profile.fullRange().reach(), known ? known.getValueAsDouble() : 0);
    FloatAttr note = Builder(value.getContext()).getF64FloatAttr(reach);
    if (op)
      op->setAttr(kReach, note);
    else if (auto function = dyn_cast<FuncOp>(cast<BlockArgument>(value).getOwner()->getParentOp()))
      function.setArgAttr(cast<BlockArgument>(value).getArgNumber(), kReach, note);
  }
}

static double findReach(Value value, FuncOp function) {
  if (QuantizedType type = quantizedTypeOf(value))
    return quantParamsOf(type).rangeOf(0).reach();
  FloatAttr note;
  if (Operation *op = value.getDefiningOp())
    note = op->getAttrOfType<FloatAttr>(kReach);
  else if (value.getParentRegion() == &function.getBody())
    note = function.getArgAttrOfType<FloatAttr>(cast<BlockArgument>(value).getArgNumber(), kReach);
  return note ? note.getValueAsDouble() : 0;
}

void clampBeforeQuantizing(FuncOp function) {
  constexpr double kMostSteps = 0x1p28; // an eighth of the limit, for values that the samples lack
  function.walk([&](QuantizeOp op) {
    Value input = op.getInput();
    QuantizedType type = quantizedTypeOf(op.getResult());
    if (!type || findReach(input, function) <= kMostSteps * quantParamsOf(type).scales[0])
      return;
    OpBuilder builder(op);
    Location location = builder.getUnknownLoc();
    if (quantizedTypeOf(input))
      input = createDequantize(builder, input);
    auto number = [&](double bound) {
      return createConstant(builder, location, Tensor::scalar(static_cast<float>(bound)));
    };
    Range range = quantParamsOf(type).rangeOf(0);
    input = tf::create<MaximumOp>(builder, location, input.getType(), {input, number(range.low)})
                .getResult();
    input = tf::create<MinimumOp>(builder, location, input.getType(), {input, number(range.high)})
                .getResult();
    op->setOperand(0, input);
  });
  function.walk([](Operation *op) { op->removeAttr(kReach); });
  for (unsigned index : llvm::seq(function.getNumArguments()))
    function.removeArgAttr(index, kReach);
}

} // namespace skerry::quantize
