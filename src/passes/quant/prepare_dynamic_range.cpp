// Shrinks weights with no calibration: to int8, through a pair, or to float16.
#include "dialects/tfl/builtin.h"
#include "passes/quant/constants.h"
#include "passes/quant/custom_ops.h"
#include "passes/quant/passes.h"
#include "passes/quant/statistics.h"

namespace skerry::quantize {

#define GEN_PASS_DEF_PREPAREDYNAMICRANGE
#include "passes/quant/passes.h.inc"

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
    constexpr double kLargestHalf = 65504;
    OpBuilder builder(&getContext());
    DenseMap<Value, Value> replacements;
    Places places;
    getOperation().walk([&](TableOp op) {
      if (op->hasAttr(kKeepFloat) || op->hasTrait<OpTrait::IsTerminator>() ||
          isa<QuantizeOp>(op.getOperation()))
        return;
      for (OpOperand &use : op->getOpOperands()) {
        Value constant = use.get();
        std::optional<Tensor> floats = findFloats(constant);
        const Builtin *builtin = Builtin::of(op);
        if (!floats || !isLarge(constant, 0) || (builtin && builtin->isState(use)))
          continue;
        auto [entry, isNew] = replacements.try_emplace(constant, constant);
        if (isNew && kernels::findRanges(*floats).front().reach() <= kLargestHalf) {
          builder.setInsertionPoint(places.findFor(constant));
          Value halves = createConstant(builder, constant.getLoc(), kernels::toFloat16(*floats));
          entry->second = createDequantize(builder, halves);
        }
        use.set(entry->second);
      }
    });
  }

  void quantizeWeights() {
    constexpr int64_t kUsualLeast = 1024; // below this, the scales cost about what is saved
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
      auto qualifies = [&](unsigned index) { return isLarge(op.getOperand(index), kUsualLeast); };
      if (!scheme.hybridOperands.empty() && !llvm::all_of(operands, qualifies))
        return;
      for (unsigned index : llvm::make_filter_range(operands, qualifies)) {
        Value constant = op.getOperand(index);
        QuantizedType type = constants.fit(constant, IntegerFormat::weights(true),
                                           isPerChannel ? scheme.channelAxis : std::nullopt);
        if (!type)
          continue;
        constants.insert(op->getOpOperand(index), constant, type, places.findFor(constant));
        if (op.getSpec().findAttr(kAsymmetricInputs))
          op->setAttr(kAsymmetricInputs, BoolAttr::get(&getContext(), true));
      }
    });
  }

  static constexpr StringRef kAsymmetricInputs = "asymmetric_quantize_inputs";
};

} // namespace

} // namespace skerry::quantize
