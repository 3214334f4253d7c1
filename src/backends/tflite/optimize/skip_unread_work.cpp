// Where only a part of a tensor is read, the ops before it compute that part alone. A classifier
// reads one token of its transformer's last layer, and a ResNet every other pixel of each stage.
#include "analysis/arithmetic_count.h"
#include "backends/tflite/optimize/optimizations.h"
#include "backends/tflite/optimize/part.h"
#include "backends/tflite/optimize/passes.h"
#include "backends/tflite/optimize/sliding.h"

namespace skerry::optimize {

#define GEN_PASS_DEF_SKIPUNREADWORK
#include "backends/tflite/optimize/passes.h.inc"

namespace {

using namespace tfl;

/// An op, and the parts of its operands from which it can compute a part of its result.
struct Step {
  Operation *op;
  Part result;
  SmallVector<Part, 3> operands;
};

/// The part of operand 0 that `op` reads, if it reads no more of it than that.
std::optional<Part> findReadPart(Operation *op) {
  if (auto slice = dyn_cast<SliceOp>(op))
    return Part::of(slice);
  if (auto slice = dyn_cast<StridedSliceOp>(op))
    return Part::of(slice);
  std::optional<Sliding> sliding = Sliding::of(op);
  if (!sliding || !sliding->isPointwise())
    return std::nullopt;
  return Part::of(shapeOf(op->getOperand(0)),
                  {{}, {.step = sliding->height.stride}, {.step = sliding->width.stride}, {}});
}

/// The part that all users of `value` agree on.
std::optional<Part> findReadPart(Value value) {
  std::optional<Part> common;
  for (OpOperand &use : value.getUses()) {
    std::optional<Part> part =
        use.getOperandNumber() == 0 ? findReadPart(use.getOwner()) : std::nullopt;
    if (!part || part->isWhole() || (common && *common != *part))
      return std::nullopt;
    common = part;
  }
  return common;
}

/// Whether each position of `part` in the result of `op` comes from the same one in operand 0.
bool keepsPositions(Operation *op, const Part &part) {
  Value input = op->getOperand(0), result = op->getResult(0);
  if (!isRanked(input) || rankOf(input) != rankOf(result))
    return false;
  if (isReduction(op)) {
    std::optional<Ints> axes = findInts(op->getOperand(1));
    return axes && llvm::none_of(fromFront(*axes, rankOf(input)),
                                 [&](int64_t axis) { return part.cuts(axis); });
  }
  if (part.cuts(rankOf(result) - 1))
    return false;
  if (auto dense = dyn_cast<FullyConnectedOp>(op))
    return shapeOf(input).drop_back() == shapeOf(result).drop_back() &&
           (dense.getKeepNumDims() || hasStaticShape(input));
  if (std::optional<Sliding> sliding = Sliding::of(op))
    return sliding->isPointwise() && !sliding->hasStrides();
  return isa<SoftmaxOp>(op);
}

/// Whether longer strides make the convolution `op` give `part`.
bool canStrideTo(Operation *op, const Part &part) {
  std::optional<Sliding> sliding = Sliding::of(op);
  return sliding && !sliding->isDilated() &&
         part == Part::of(shapeOf(op->getResult(0)),
                          {{}, {.step = part.stepAlong(1)}, {.step = part.stepAlong(2)}, {}});
}

std::optional<Step> findStep(Value value, const Part &part) {
  auto op = value.getDefiningOp<TableOp>();
  if (!op || !isTflOp(op) || op->getNumResults() != 1 || op->getNumOperands() == 0 ||
      !isFloat32(value))
    return std::nullopt;
  Step step{op, part, SmallVector<Part, 3>(op->getNumOperands())};
  if (!isElementwise(op) && !keepsPositions(op, part))
    return canStrideTo(op, part) ? std::optional(step) : std::nullopt;
  for (OpOperand &operand :
       op->getOpOperands().take_front(isElementwise(op) ? op->getNumOperands() : 1)) {
    std::optional<Part> needed = part.beforeBroadcast(operand.get(), value);
    if (!needed || (!needed->isWhole() && !isFloat32(operand.get())))
      return std::nullopt;
    step.operands[operand.getOperandNumber()] = *needed;
  }
  return step;
}

/// The ops that serve only to compute `part` of `root`, each before those that it uses.
std::vector<Step> findSteps(Value root, const Part &part) {
  std::vector<Step> steps;
  if (std::optional<Step> last = findStep(root, part))
    steps.push_back(std::move(*last));
  DenseMap<Value, std::pair<Part, unsigned>> requirements; // the first, and how many uses share it
  for (size_t next = 0; next < steps.size(); ++next) {
    Step user = steps[next];
    for (auto [operand, needed] : llvm::zip(user.op->getOperands(), user.operands)) {
      if (needed.isWhole())
        continue;
      auto &[first, uses] = requirements.try_emplace(operand, needed, 0).first->second;
      if (first != needed || !operand.hasNUses(++uses))
        continue;
      if (std::optional<Step> step = findStep(operand, needed))
        steps.push_back(std::move(*step));
    }
  }
  return steps;
}

/// Whether the arithmetic that `steps` save outweighs the slices that they start from.
bool isWorthwhile(ArrayRef<Step> steps) {
  constexpr double kCostOfOp = 1 << 20, kCostOfCopy = 32; // the latter for each element
  auto narrowed = llvm::map_range(steps, [](const Step &step) { return step.op; });
  DenseSet<Operation *> ops(narrowed.begin(), narrowed.end());
  double gain = -kCostOfOp;
  for (const Step &step : steps) {
    Value result = step.op->getResult(0);
    gain += static_cast<double>(countArithmetic(step.op, /*dynamicSize=*/1).value_or(0)) *
            step.result.countLeftOutOf(result) / Part().countIn(result);
    for (auto [operand, part] : llvm::zip(step.op->getOperands(), step.operands))
      if (!part.isWhole() && !ops.contains(operand.getDefiningOp()))
        gain -= kCostOfCopy * part.countIn(operand);
  }
  return gain > 0;
}

void setStrides(Operation *op, int64_t height, int64_t width) {
  Builder builder(op);
  op->setAttr("stride_h", builder.getI32IntegerAttr(static_cast<int32_t>(height)));
  op->setAttr("stride_w", builder.getI32IntegerAttr(static_cast<int32_t>(width)));
}

/// The ops that `step.op` uses have been narrowed already, if they can be.
void narrow(const Step &step) {
  Operation *op = step.op;
  Emitter e(op);
  SmallVector<Value> operands = op->getOperands();
  if (!llvm::all_of(step.operands, std::mem_fn(&Part::isWhole))) {
    for (auto [operand, part] : llvm::zip(operands, step.operands))
      operand = part.takeFrom(operand, e);
  } else if (std::optional<Sliding> sliding = Sliding::of(op)) {
    // With other strides, SAME would put its zeros elsewhere.
    operands.front() = sliding->padInput(e);
    op->setAttr("padding", StringAttr::get(op->getContext(), "VALID"));
    setStrides(op, sliding->height.stride * step.result.stepAlong(1),
               sliding->width.stride * step.result.stepAlong(2));
  }
  e.commit(operands);
  op->setOperands(operands);
  op->getResult(0).setType(step.result.typeIn(op->getResult(0)));
}

bool skipUnreadWork(Value value) {
  std::optional<Part> part = findReadPart(value);
  std::vector<Step> steps = part ? findSteps(value, *part) : std::vector<Step>();
  if (!isWorthwhile(steps))
    return false;
  for (const Step &step : llvm::reverse(steps))
    narrow(step);
  for (Operation *reader : llvm::to_vector(value.getUsers())) {
    if (isa<SliceOp, StridedSliceOp>(reader))
      Emitter(reader).replaceRoot(value);
    else
      setStrides(reader, 1, 1);
  }
  return true;
}

struct SkipUnreadWork : impl::SkipUnreadWorkBase<SkipUnreadWork> {
  using Base::Base;

  void runOnOperation() override {
    // Users come first, so the readers that are erased have been visited already.
    SmallVector<Value> values;
    getOperation().walk([&](TableOp op) { llvm::append_range(values, op->getResults()); });
    bool isChanged = false;
    for (Value value : llvm::reverse(values))
      isChanged |= skipUnreadWork(value);
    if (isChanged && failed(tidy(getOperation())))
      signalPassFailure();
  }
};

} // namespace

} // namespace skerry::optimize
