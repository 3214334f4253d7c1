#include "backends/tflite/quantize/calibration.h"

#include "backends/tflite/quantize/constants.h"
#include "backends/tflite/quantize/statistics.h"
#include "dialects/tfl/builtin.h"
#include "rewrite/match.h"

#include "llvm/ADT/TypeSwitch.h"
#include "mlir/IR/Iterators.h"

#include <numbers>

namespace skerry::quantize {

using namespace tfl;

/// The floats that only end up as integers, without a layer on the way. They are sizes and indices,
/// which rounding would put off by one.
static DenseSet<Value> findIndexArithmetic(ModuleOp module) {
  DenseSet<Value> found;
  auto onlyCounts = [&](Operation *user) {
    if (isa<CastOp, RangeOp>(user) && !isFloat32(user->getResult(0)))
      return true;
    return user->getNumResults() > 0 && !Scheme::of(user).weights &&
           llvm::all_of(user->getResults(), [&](Value result) { return found.contains(result); });
  };
  auto visit = [&](ValueRange values) {
    for (Value value : values)
      if (isFloat32(value) && !value.use_empty() && llvm::all_of(value.getUsers(), onlyCounts))
        found.insert(value);
  };
  module.walk<WalkOrder::PostOrder, ReverseIterator>([&](Operation *op) {
    if (!Scheme::of(op).weights)
      visit(op->getResults());
    for (Region &region : op->getRegions())
      visit(region.getArguments());
  });
  return found;
}

Profiles startProfiles(ModuleOp module) {
  Profiles profiles;
  DenseSet<Value> indices = findIndexArithmetic(module);
  auto start = [&](ValueRange values) {
    for (Value value : values) {
      if (!isFloat32(value) || value.use_empty() || isConstant(value) || indices.contains(value) ||
          findQuantizedSource(value) || findSoleQuantize(value))
        continue;
      bool hasChannels = isRanked(value) && rankOf(value) > 0 && shapeOf(value).back() > 0;
      profiles.try_emplace(value, hasChannels ? shapeOf(value).back() : 1);
    }
  };
  module.walk([&](Operation *op) {
    start(op->getResults());
    for (Region &region : op->getRegions())
      start(region.getArguments());
  });
  return profiles;
}

/// For a RELU, a MINIMUM or a MAXIMUM. A clip is two of them in a row.
static Range findClampedRange(Operation *clamp, int steps = 2) {
  Range range{isa<ReluOp>(clamp) ? 0 : -HUGE_VAL, HUGE_VAL};
  if (auto bound = isa<MinimumOp, MaximumOp>(clamp) ? NumberOperand::of(clamp) : std::nullopt)
    range = isa<MinimumOp>(clamp) ? Range{-HUGE_VAL, std::max(bound->number, 0.0)}
                                  : Range{std::min(bound->number, 0.0), HUGE_VAL};
  if (steps == 1 || !clamp->hasOneUse() || !isa<ReluOp, MinimumOp, MaximumOp>(*clamp->user_begin()))
    return range;
  Range next = findClampedRange(*clamp->user_begin(), steps - 1);
  return {std::max(range.low, next.low), std::min(range.high, next.high)};
}

Range findResponsiveRange(Operation *user, unsigned bits) {
  double depth = (bits + 1) * std::numbers::ln2; // e to the minus this is half a step
  return llvm::TypeSwitch<Operation *, Range>(user)
      .Case([&](LogisticOp) { return Range{-depth, depth}; })
      .Case([&](TanhOp) { return Range{-depth / 2, depth / 2}; })
      .Case([&](GeluOp) { return Range{-std::sqrt(2 * depth), HUGE_VAL}; })
      .Case([](HardSwishOp) { return Range{-3, HUGE_VAL}; })
      .Case<ReluOp, MinimumOp, MaximumOp>([](Operation *clamp) { return findClampedRange(clamp); })
      .Case([](Relu6Op) { return Range{0, 6}; })
      .Case([](Relu0To1Op) { return Range{0, 1}; })
      .Case([](ReluN1To1Op) { return Range{-1, 1}; })
      .Default(Range{-HUGE_VAL, HUGE_VAL});
}

/// How far below the largest logit of a row the others count for nothing, even all together.
static float findSoftmaxDepth(const Tensor &logits, unsigned bits) {
  float width = logits.rank() > 0 ? static_cast<float>(logits.shape().back()) : 1;
  return (static_cast<float>(bits) + std::max(4.0F, std::log2(width) - 1)) *
         std::numbers::ln2_v<float>;
}

Tensor keepWhatMatters(Value value, const Tensor &tensor, unsigned bits) {
  if (auto softmax = dyn_cast<SoftmaxOp>(*value.user_begin());
      softmax && value.hasOneUse() && softmax.getBeta() > 0)
    return kernels::raiseLogits(tensor, findSoftmaxDepth(tensor, bits) / softmax.getBeta());
  Range range;
  for (Operation *user : value.getUsers())
    range = range.joined(findResponsiveRange(user, bits));
  return std::isinf(range.low) && std::isinf(range.high) ? tensor : kernels::clampTo(tensor, range);
}

void Profile::observe(Value value, const Tensor &tensor, unsigned bits) {
  Tensor essence = keepWhatMatters(value, tensor, bits);
  add(essence);
  if (essence.storage() != tensor.storage() && tensor.count() > 0)
    ignored = ignored.joined(kernels::findRanges(tensor).front());
}

/// The int16 softmax gives each element at least e^-10 of the largest, which adds up under a mask.
static bool leaksThroughMask(Value logits, const Profile &profile) {
  constexpr size_t kMostMasked = 256;
  return isa<SoftmaxOp>(*logits.user_begin()) && profile.channels() > kMostMasked &&
         profile.ignored.low < 4 * profile.range().low;
}

void keepMisfitsInFloat(const Profiles &profiles, unsigned bits) {
  // A range is too wide where the results take up no more than this many of its steps.
  constexpr double kFewSteps = 4;
  for (const auto &[value, profile] : profiles) {
    if (bits == 16 && leaksThroughMask(value, profile))
      keepInFloat(*value.user_begin());
    Operation *op = value.getDefiningOp();
    if (!op || profile.range().reach() == 0)
      continue;
    std::optional<Range> dictated = Scheme::of(op).fixedRange;
    if (isa<AveragePool2DOp>(op) && profiles.contains(op->getOperand(0)))
      dictated = profiles.find(op->getOperand(0))->second.range();
    if (!dictated)
      continue;
    double step = std::ldexp(dictated->span(), -static_cast<int>(bits));
    // Samples without the thing that a model detects give probabilities that are all small.
    bool isWipedOut = !isa<LogisticOp, SoftmaxOp>(op) && profile.range().span() < kFewSteps * step;
    if (isWipedOut || profile.range().reach() > dictated->reach() + kFewSteps * step)
      keepInFloat(op);
  }
}

void keepDiffuseAttentionInFloat(const Profiles &profiles, unsigned bits) {
  constexpr double kLeastSteps = 4, kLeastGain = 4;
  for (const auto &[value, profile] : profiles)
    if (auto softmax = value.getDefiningOp<SoftmaxOp>();
        softmax && llvm::all_of(value.getUsers(), isLayer) &&
        static_cast<double>(profile.channels()) * kLeastSteps > std::exp2(bits) &&
        profile.range().high * kLeastGain < 1)
      keepInFloat(softmax);
}

bool isInfiniteAtZero(OpOperand &use) {
  return isa<LogOp, RsqrtOp>(use.getOwner()) ||
         (isa<DivOp>(use.getOwner()) && use.getOperandNumber() == 1);
}

void keepPolesInFloat(ModuleOp module, const DenseSet<Value> &nearZero) {
  auto isAtPole = [&](OpOperand &use) {
    return isInfiniteAtZero(use) && nearZero.contains(use.get());
  };
  DenseSet<Operation *> kept;
  module.walk<WalkOrder::PostOrder, ReverseIterator>([&](Operation *op) {
    if (!Builtin::of(op) || Scheme::of(op).weights || op->use_empty() ||
        !isFloat32(op->getResult(0)))
      return;
    if (llvm::any_of(op->getOpOperands(), isAtPole) || llvm::any_of(op->getUses(), isAtPole) ||
        llvm::all_of(op->getUsers(), [&](Operation *user) { return kept.contains(user); })) {
      kept.insert(op);
      keepInFloat(op);
    }
  });
}

std::vector<LayerGroup> findLayerGroups(const Profiles &profiles) {
  llvm::MapVector<std::tuple<Value, OperationName, size_t>, LayerGroup> groups;
  for (const auto &[value, profile] : profiles)
    for (OpOperand &use : value.getUses()) {
      Operation *op = use.getOwner();
      if (!isa<Conv2DOp, DepthwiseConv2DOp, FullyConnectedOp>(op) || use.getOperandNumber() != 0 ||
          profile.rows() == 0 || !profile.range().isFinite())
        continue;
      groups[{op->getOperand(1), op->getName(), profile.channels()}].push_back(op);
    }
  auto all = llvm::make_second_range(groups);
  return {all.begin(), all.end()};
}

void joinInputRanges(const LayerGroup &group) {
  Range all;
  for (Operation *layer : group)
    all = all.joined(findRange(layer->getOperand(0)).value_or(Range()));
  for (Operation *layer : group)
    overwriteRange(layer->getOperand(0), all);
}

} // namespace skerry::quantize
