// Shrinks weights with no calibration: to int8, through a pair, or to float16.
#include "backends/tflite/quantize/constants.h"
#include "backends/tflite/quantize/custom_ops.h"
#include "backends/tflite/quantize/kernel_limits.h"
#include "backends/tflite/quantize/passes.h"
#include "backends/tflite/quantize/statistics.h"
#include "dialects/tfl/builtin.h"
#include "targets/target.h"

namespace skerry::quantize {

#define GEN_PASS_DEF_PREPAREDYNAMICRANGE
#include "backends/tflite/quantize/passes.h.inc"

namespace {

using namespace tfl;

/// Keeps the conversions of constants in the order in which they are made, after all constants.
class Places {
public:
  Operation *findFor(Value constant) {
    Operation *&place = firstOps[constant.getParentBlock()];
    if (!place)
      place = &*llvm::find_if(*constant.getParentBlock(),
                              [](Operation &op) { return !op.hasTrait<OpTrait::ConstantLike>(); });
    return place->isBeforeInBlock(constant.getDefiningOp())
               ? constant.getDefiningOp()->getNextNode()
               : place;
  }

private:
  DenseMap<Block *, Operation *> firstOps;
};

/// Whether `use` is a divisor, or a factor or term for each channel. Float16 would ruin a small
/// one, or a mean that cancels most of its input. Among a layer's weights, such errors average out.
bool needsEachElement(OpOperand &use) {
  std::optional<Tensor> floats =
      isa<MulOp, DivOp, AddOp, SubOp>(use.getOwner()) ? findFloats(use.get()) : std::nullopt;
  bool isDivisor = isa<DivOp>(use.getOwner()) && use.getOperandNumber() == 1;
  return floats && (isDivisor || llvm::is_contained(floats->shape(), floats->count()));
}

struct PrepareDynamicRange : impl::PrepareDynamicRangeBase<PrepareDynamicRange> {
  using Base::Base;

  void runOnOperation() override {
    eraseStatistics(getOperation());
    hoistConstants(getOperation());
    if (usesFloat16) {
      halveConstants();
      hoistConstants(getOperation());
    } else {
      quantizeWeights();
    }
    eraseUnusedConversions(getOperation());
  }

  bool isLarge(Value value, int64_t usualLeast) const {
    std::optional<Tensor> floats = findFloats(value);
    return floats && floats->count() >= (leastElements < 0 ? usualLeast : leastElements);
  }

  void halveConstants() {
    constexpr double kLeastNormalHalf = 0x1p-14, kLargestHalf = 65504;
    DenseMap<Value, double> reaches;
    auto reachOf = [&](Value value) {
      auto [entry, isNew] = reaches.try_emplace(value, HUGE_VAL);
      if (std::optional<Tensor> floats = isNew ? findFloats(value) : std::nullopt)
        entry->second = kernels::findRanges(*floats).front().reach();
      return entry->second;
    };
    auto fits = [&](Value value) {
      double reach = reachOf(value);
      return reach == 0 || (reach >= kLeastNormalHalf && reach <= kLargestHalf);
    };

    DenseMap<Value, Value> replacements;
    Places places;
    auto halve = [&](OpOperand &use) {
      Value constant = use.get(), &replacement = replacements[constant];
      if (std::optional<Tensor> floats = replacement ? std::nullopt : findFloats(constant)) {
        OpBuilder builder(places.findFor(constant));
        replacement = createDequantize(
            builder, createConstant(builder, constant.getLoc(), kernels::toFloat16(*floats)));
      }
      use.set(replacement);
    };
    getOperation().walk([&](TableOp op) {
      if (op->hasAttr(kKeepFloat) || op->hasTrait<OpTrait::IsTerminator>() ||
          isa<QuantizeOp>(op.getOperation()))
        return;
      const Builtin *builtin = Builtin::of(op);
      SmallVector<OpOperand *> uses;
      for (OpOperand &use : op->getOpOperands())
        if (isLarge(use.get(), 0) && fits(use.get()) && !needsEachElement(use) &&
            !(builtin && builtin->isState(use)))
          uses.push_back(&use);
      // The delegate misreads a bias that is not stored in the type of the weights.
      if (Scheme scheme = Scheme::of(op); hasFault(op, Fault::BiasMustMatchFloat16Weights) &&
                                          scheme.weights && scheme.bias &&
                                          !isOmitted(op.getOperand(*scheme.bias))) {
        OpOperand *weights = &op->getOpOperand(*scheme.weights),
                  *bias = &op->getOpOperand(*scheme.bias);
        bool halvesBoth = llvm::is_contained(uses, weights) && reachOf(bias->get()) <= kLargestHalf;
        llvm::erase(uses, bias);
        if (halvesBoth)
          uses.push_back(bias);
        else
          llvm::erase(uses, weights);
      }
      for (OpOperand *use : uses)
        halve(*use);
    });
  }

  bool hasScalePerChannel(Operation *op) const {
    bool isAskedNot = prefersPerTensor || (isDensePerTensor && isa<FullyConnectedOp>(op));
    return isPerChannel &&
           (!isAskedNot || (hybridKernelNeedsChannels(op) && !isFasterDequantized(op)));
  }

  void quantizeWeights() {
    CustomOpSettings custom(customOps);
    ConstantPairs constants("");
    Places places;
    getOperation().walk([&](TableOp op) {
      if (op->hasAttr(kKeepFloat))
        return;
      Scheme scheme = Scheme::of(op);
      SmallVector<unsigned> operands = custom.findOperands(op);
      llvm::append_range(operands, scheme.hybridOperands);
      if (isa<GatherOp>(op.getOperation()))
        operands.push_back(0);
      llvm::erase_if(operands, [&](unsigned index) { return isOmitted(op.getOperand(index)); });
      // A kernel with several weights takes all of them in one type.
      auto qualifies = [&](unsigned index) {
        return isLarge(op.getOperand(index), kLeastHybridWeights);
      };
      if (!scheme.hybridOperands.empty() && !llvm::all_of(operands, qualifies))
        return;
      for (unsigned index : llvm::make_filter_range(operands, qualifies)) {
        Value constant = op.getOperand(index);
        QuantizedType type =
            constants.fit(constant, IntegerFormat::weights(true),
                          hasScalePerChannel(op) ? scheme.channelAxis : std::nullopt);
        if (!type ||
            (!isWeightsOnly && overflowsHybridKernel(op, type, constants.rangesOf(constant, type))))
          continue;
        constants.insert(op->getOpOperand(index), constant, type, places.findFor(constant));
        if (!isWeightsOnly)
          quantizeInputAsymmetrically(op);
      }
    });
  }
};

} // namespace

} // namespace skerry::quantize
