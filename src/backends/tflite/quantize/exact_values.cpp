#include "backends/tflite/quantize/exact_values.h"

#include "analysis/call_sites.h"
#include "backends/tflite/quantize/constants.h"
#include "backends/tflite/quantize/value_flow.h"
#include "dialects/tfl/builtin.h"
#include "kernels/quantize_statistics.h"
#include "rewrite/match.h"

namespace skerry::quantize {

using namespace tfl;

constexpr double kUnbounded = 1e9;

static bool isAnyOp(Operation *) { return true; }
static bool isNoLayer(Operation *op) { return !isLayer(op); }

/// Whether the least change of an operand can change the result of `op` by a whole step.
static bool decides(Operation *op) {
  return isComparison(op) || isa<FloorOp, CeilOp, RoundOp, SignOp, FloorDivOp, FloorModOp>(op) ||
         (isa<CastOp, RangeOp>(op) && !kFloats.contains(dtypeOf(op->getResult(0))));
}

static bool keepsScale(Operation *op) {
  const Builtin *builtin = op ? Builtin::of(op) : nullptr;
  return builtin && builtin->scales == Scales::Same;
}

static void keepProducerInFloat(Value value) {
  if (Operation *op = value.getDefiningOp())
    keepInFloat(op);
}

static llvm::SetVector<FuncOp> findCallees(Region &region, SymbolTableCollection &symbols) {
  return findReachedFunctions(llvm::to_vector(llvm::make_pointer_range(region.getOps())), symbols);
}

/// The floats that decide when `loop` ends; none if it depends on integers too.
static SmallVector<Value> findCriteria(WhileOp loop, SymbolTableCollection &symbols) {
  llvm::SetVector<FuncOp> deciding = findCallees(loop->getRegion(0), symbols);
  auto isFlag = [](Value value) { return dtypeOf(value) == DType::Bool && !value.use_empty(); };
  if (!deciding.empty() && llvm::any_of(FuncOp(deciding.front()).getArguments(), isFlag))
    deciding.insert_range(findCallees(loop->getRegion(1), symbols));
  SmallVector<Value> compared;
  for (FuncOp function : deciding)
    function.walk([&](Operation *op) {
      if (isComparison(op))
        llvm::append_range(compared, op->getOperands());
    });
  return llvm::all_of(compared, isFloat32) ? compared : SmallVector<Value>();
}

void keepConvergenceInFloat(ModuleOp module) {
  SymbolTableCollection symbols;
  SmallVector<Value> criteria;
  DenseSet<Operation *> inside;
  module.walk([&](WhileOp loop) {
    SmallVector<Value> own = findCriteria(loop, symbols);
    criteria.append(own);
    if (!own.empty())
      inside.insert_range(findReachedFunctions(loop.getOperation(), symbols));
  });
  if (criteria.empty())
    return;
  for (Value value : ValueFlow(module).findSources(criteria, isAnyOp))
    if (inside.contains(value.getParentRegion()->getParentOfType<FuncOp>()))
      keepProducerInFloat(value);
}

/// The factors by which `op` may pass on a change of the state. `gains` has those of the values
/// that depend on the state.
static Range findGain(Operation *op, const DenseMap<Value, Range> &gains) {
  if (isa<WhileOp, ReadVariableOp>(op) || !Builtin::of(op))
    return {1, 1};
  Range first = gains.lookup(op->getOperand(0)), last = gains.lookup(op->getOperands().back());
  if (isa<AddOp>(op))
    return {first.low + last.low, first.high + last.high};
  if (isa<SubOp>(op))
    return {first.low - last.high, first.high - last.low};
  if (isa<ReluOp, Relu6Op, TanhOp>(op) || keepsScale(op)) {
    Range all;
    for (Value operand : op->getOperands())
      all = all.joined(gains.lookup(operand));
    return all;
  }
  std::optional<ConstantOperand> factor = isa<MulOp>(op) ? ConstantOperand::of(op) : std::nullopt;
  std::optional<Tensor> numbers = factor ? findFloats(factor->constant) : std::nullopt;
  if (!factor || !numbers)
    return {-kUnbounded, kUnbounded};
  auto [least, most] = std::ranges::minmax(numbers->values<float>());
  Range gain = gains.lookup(factor->other);
  auto [low, high] =
      std::minmax({gain.low * least, gain.low * most, gain.high * least, gain.high * most});
  return {low, high};
}

/// Whether each turn of `cycle` shrinks what it holds, as in a moving average, and fast enough for
/// the errors from rounding to `bits` bits to die out.
static bool decays(ArrayRef<Value> cycle, unsigned bits) {
  constexpr double kMostLostSteps = 1.0 / 16; // as a share of all
  double mostGain = 1 - 0.5 / (kMostLostSteps * std::exp2(bits));
  DenseMap<Value, Range> gains;
  llvm::SetVector<Block *> blocks;
  for (Value value : cycle) {
    gains[value] = {1, 1};
    blocks.insert(value.getParentBlock());
  }
  bool isBounded = true;
  for (Block *block : blocks)
    for (Operation &op : *block) {
      for (Value result : op.getResults())
        if (gains.contains(result))
          gains[result] = findGain(&op, gains);
      if (isa<func::ReturnOp, AssignVariableOp>(op))
        for (Value operand : op.getOperands())
          isBounded &= gains.lookup(operand).reach() <= mostGain;
    }
  return isBounded;
}

static void keepAccumulatorsInFloat(const ValueFlow &flow, std::optional<unsigned> stateBits) {
  // A cycle that only moves values, as in a cache, rounds them to the same integers each time.
  auto isComputed = [](Value value) {
    Operation *op = value.getDefiningOp();
    return op && Builtin::of(op) && !keepsScale(op) &&
           !isa<WhileOp, ReadVariableOp, DynamicUpdateSliceOp>(op);
  };
  auto isGated = [](Value value) {
    auto product = value.getDefiningOp<MulOp>();
    return product && llvm::none_of(product->getOperands(), isConstant);
  };
  for (const SmallVector<Value> &cycle : flow.findCycles(isNoLayer))
    if (llvm::any_of(cycle, isComputed) &&
        !(stateBits && (llvm::any_of(cycle, isGated) || decays(cycle, *stateBits))))
      llvm::for_each(cycle, keepProducerInFloat);
}

static void keepDecisionsInFloat(ModuleOp module, const ValueFlow &flow) {
  SmallVector<Value> deciding, layerResults;
  module.walk([&](Operation *op) {
    if (decides(op))
      llvm::append_range(deciding, llvm::make_filter_range(op->getOperands(), isFloat32));
    else if (isLayer(op))
      llvm::append_range(layerResults, op->getResults());
  });
  if (deciding.empty())
    return;
  // What a layer has rounded does not become exact again, until it is made a whole number.
  Values rounded = flow.findDependents(layerResults, std::not_fn(decides));
  for (Value value : flow.findSources(deciding, isNoLayer))
    if (!rounded.contains(value))
      keepProducerInFloat(value);
}

void keepMaskedTablesInFloat(ModuleOp module) {
  constexpr int64_t kLargestMask = 1 << 22; // which spares reading the large embeddings
  module.walk([](GatherOp op) {
    std::optional<Tensor> table = findFloats(op.getOperand(0));
    if (table && table->count() <= kLargestMask &&
        kernels::findRanges(*table).front().low < kernels::kMasked)
      keepInFloat(op);
  });
}

void keepExactConstantsInFloat(ModuleOp module) {
  // A layer with a fan-in of 1 is an outer product, as of positions and frequencies.
  auto sums = [](Operation *op) { return isLayer(op) && findFanIn(op) != 1; };
  auto isSensitive = [](Operation *op) { return isa<SinOp, CosOp>(op) || decides(op); };
  SmallVector<Value> sensitive, anglesAndIndices, layerResults;
  module.walk([&](Operation *op) {
    auto floats = llvm::make_filter_range(op->getOperands(), isFloat32);
    if (sums(op))
      llvm::append_range(layerResults, op->getResults());
    if (isSensitive(op))
      llvm::append_range(sensitive, floats);
    if (isSensitive(op) && isa<SinOp, CosOp, CastOp>(op))
      llvm::append_range(anglesAndIndices, floats);
  });
  if (sensitive.empty())
    return;
  ValueFlow flow(module);
  Values rounded = flow.findDependents(layerResults, std::not_fn(decides));
  auto isRounded = [&](Value value) { return rounded.contains(value); };
  auto findExactSources = [&](SmallVector<Value> &ends) {
    llvm::erase_if(ends, isRounded);
    return flow.findSources(ends, std::not_fn(sums));
  };
  // An embedding is often compared, to find padding, and is too large to keep for that.
  Values exact = findExactSources(sensitive), exactRows = findExactSources(anglesAndIndices);
  auto isFloatArray = [](Value value) {
    std::optional<Tensor> floats = findFloats(value);
    return floats && floats->count() > 1;
  };
  module.walk([&](Operation *op) {
    if (op->getNumResults() != 1 || sums(op) || llvm::none_of(op->getOperands(), isFloatArray) ||
        llvm::any_of(op->getOperands(), isRounded))
      return;
    if (isSensitive(op) || (isa<GatherOp>(op) ? exactRows : exact).contains(op->getResult(0)))
      keepInFloat(op);
  });
}

/// A value equals the maximum that picked it only if neither was rounded again on the way.
static void keepCopiesInFloat(ModuleOp module, const ValueFlow &flow) {
  SmallVector<Value> compared;
  module.walk([&](Operation *op) {
    if (isComparison(op) && isFloat32(op->getOperand(0)) &&
        llvm::none_of(op->getOperands(), isConstant))
      llvm::append_range(compared, op->getOperands());
  });
  for (Value value : flow.findSources(compared, keepsScale))
    if (keepsScale(value.getDefiningOp()))
      keepProducerInFloat(value);
}

void keepCountersInFloat(ModuleOp module, std::optional<unsigned> stateBits) {
  ValueFlow flow(module);
  keepAccumulatorsInFloat(flow, stateBits);
  keepDecisionsInFloat(module, flow);
  keepCopiesInFloat(module, flow);
}

} // namespace skerry::quantize
