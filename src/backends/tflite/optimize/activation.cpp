// ReLUs, fused activations, and MAXIMUM or MINIMUM with a number all clamp to an interval. Clamps
// in a row are one clamp.
#include "backends/tflite/optimize/optimizations.h"

namespace skerry::optimize {
namespace {

using namespace tfl;

constexpr double kInfinity = std::numeric_limits<double>::infinity();

struct Interval {
  double low = -kInfinity, high = kInfinity;

  bool operator==(const Interval &) const = default;

  /// Clamping to this, and then to `next`.
  Interval then(Interval next) const {
    return {std::clamp(low, next.low, next.high), std::clamp(high, next.low, next.high)};
  }
};

struct Activation {
  Interval interval;
  const OpSpec &(*spec)();
  StringRef fusedName; // empty if the runtime cannot fuse it
};

constexpr Activation kActivations[] = {
    {{0, kInfinity}, ReluOp::spec, "RELU"},
    {{0, 6}, Relu6Op::spec, "RELU6"},
    {{-1, 1}, ReluN1To1Op::spec, "RELU_N1_TO_1"},
    {{0, 1}, Relu0To1Op::spec, ""},
};

const Activation *findActivation(function_ref<bool(const Activation &)> test) {
  const Activation *found = llvm::find_if(kActivations, test);
  return found == std::end(kActivations) ? nullptr : found;
}

/// An op that does nothing but clamp.
struct Clamp {
  Value input;
  Interval interval;

  static std::optional<Clamp> of(Operation *op) {
    if (!op || op->getNumResults() != 1 || !isFloat(op->getResult(0)))
      return std::nullopt;
    if (const Activation *activation =
            findActivation([&](auto &entry) { return entry.spec().describes(op); }))
      return Clamp{op->getOperand(0), activation->interval};
    auto bound = isa<MaximumOp, MinimumOp>(op) ? NumberOperand::of(op) : std::nullopt;
    if (!bound || std::isnan(bound->number))
      return std::nullopt;
    return Clamp{bound->other, isa<MaximumOp>(op) ? Interval{.low = bound->number}
                                                  : Interval{.high = bound->number}};
  }
};

/// The interval that `op` clamps its result to, if it can have a fused activation and has none
/// other than a clamp.
std::optional<Interval> findFusedInterval(TableOp op) {
  if (!hasFact(op, &Builtin::clampsResult))
    return std::nullopt;
  if (activationOf(op) == "NONE")
    return Interval();
  const Activation *fused =
      findActivation([&](auto &entry) { return entry.fusedName == activationOf(op); });
  return fused ? std::optional(fused->interval) : std::nullopt;
}

/// An interval that holds all the elements of `value`.
Interval findBounds(Value value) {
  Operation *op = value.getDefiningOp();
  if (isa_and_present<SquaredDifferenceOp, SquareOp, AbsOp, ExpOp>(op))
    return {.low = 0};
  if (isa_and_present<ReluOp, Relu6Op>(op))
    return Clamp::of(op).value_or(Clamp()).interval;
  return findFusedInterval(dyn_cast_if_present<TableOp>(op)).value_or(Interval());
}

Outcome fuseIntoProducer(TableOp op, Emitter &e) {
  std::optional<Clamp> clamp = Clamp::of(op);
  std::optional<Producer> producer = clamp ? Producer::of(clamp->input) : std::nullopt;
  std::optional<Interval> before = producer ? findFusedInterval(producer->op) : std::nullopt;
  if (!clamp || !producer || !before)
    return {};
  Interval both = before->then(clamp->interval);
  const Activation *fused = findActivation(
      [&](auto &entry) { return entry.interval == both && !entry.fusedName.empty(); });
  if (!fused)
    return {};
  return producer->reshapeLikeBefore(
      e.remake(producer->op, producer->op->getOperands(), {{kActivation, fused->fusedName}}), e);
}

/// Drops a clamp that changes nothing, and turns one or two into an activation. If it `isPortable`,
/// it makes no RELU_0_TO_1, which Micro, GPUs and others lack, and XNNPACK leaves out.
Outcome mergeClamps(TableOp op, Emitter &e, bool isPortable) {
  std::optional<Clamp> clamp = Clamp::of(op);
  if (!clamp)
    return {};
  std::optional<Clamp> previous = Clamp::of(clamp->input.getDefiningOp());
  Interval before = previous ? previous->interval : findBounds(clamp->input);
  if (before.then(clamp->interval) == before)
    return clamp->input;

  auto asActivation = [&](Value input, Interval interval) -> Outcome {
    const Activation *activation = findActivation([&](auto &entry) {
      return entry.interval == interval && !(isPortable && entry.fusedName.empty());
    });
    return activation ? e.makeAll(activation->spec(), op->getResultTypes(), input) : Outcome();
  };
  if (previous)
    if (Outcome merged = asActivation(previous->input, before.then(clamp->interval));
        merged.replacements)
      return merged;
  // The ReLU comes first, where a layer may take it in.
  if (isPortable && isa<ReluOp>(op.getOperation()) && previous && before.low == -kInfinity &&
      before.high > 0 && clamp->input.hasOneUse())
    return e.become<MinimumOp>(
        {e.remake(op, previous->input), e.number(before.high, dtypeOf(op.getResult()))});
  return op->getNumOperands() == 2 ? asActivation(clamp->input, clamp->interval) : Outcome();
}

/// PyTorch pads the input of a max pool by minus infinity. After a ReLU zeros do as well, and
/// delegates take those. Each window must still have an element of the image.
Outcome padWithZeros(MaxPool2DOp op, Emitter &e) {
  auto pad = findSoleProducer<Padv2Op>(op.getInput());
  std::optional<Ints> pads = pad ? findInts(pad.getOperand(1)) : std::nullopt;
  if (!pads || op.getPadding() != "VALID" || findUniform(pad.getOperand(2)) != -kInfinity ||
      findBounds(pad.getOperand(0)).low < 0)
    return {};
  int64_t limits[] = {1, op.getFilterHeight(), op.getFilterWidth(), 1};
  for (auto [index, amount] : llvm::enumerate(*pads))
    if (amount >= limits[index / 2 % 4])
      return {};
  return e.remake(op, e.make<PadOp>(op.getInput().getType(), pad->getOperands().drop_back()));
}

} // namespace

void addActivationRules(Rules &rules, bool isPortable) {
  auto merge = [=](TableOp op, Emitter &e) { return mergeClamps(op, e, isPortable); };
  for (const Rules::Function &rule : {Rules::Function(merge), Rules::Function(fuseIntoProducer)})
    rules.add<ReluOp, Relu6Op, ReluN1To1Op, Relu0To1Op, MaximumOp, MinimumOp>(rule);
  rules.add(padWithZeros);
}

} // namespace skerry::optimize
