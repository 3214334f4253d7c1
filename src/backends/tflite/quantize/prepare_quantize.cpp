// Gives every value whose range is known or follows a pair, and leaves the ops in float.
#include "backends/tflite/quantize/calibration.h"
#include "backends/tflite/quantize/kernel_limits.h"
#include "backends/tflite/quantize/mixed_widths.h"
#include "backends/tflite/quantize/notes.h"
#include "backends/tflite/quantize/passes.h"
#include "backends/tflite/quantize/propagation.h"
#include "backends/tflite/quantize/recurrent.h"
#include "backends/tflite/quantize/statistics.h"
#include "backends/tflite/quantize/trained.h"

#include "mlir/IR/Iterators.h"

namespace skerry::quantize {

#define GEN_PASS_DEF_PREPAREQUANTIZE
#include "backends/tflite/quantize/passes.h.inc"

namespace {

using namespace tfl;

/// A value with a pair is returned through it, so that its op has no float user.
void returnThroughPairs(FuncOp function) {
  function.walk([](func::ReturnOp op) {
    for (OpOperand &operand : op->getOpOperands())
      for (Operation *user : operand.get().getUsers())
        if (isa<QuantizeOp>(user) && user->hasOneUse() && user->getBlock() == op->getBlock())
          if (auto pair = dyn_cast<DequantizeOp>(*user->user_begin());
              pair && pair->getBlock() == op->getBlock() &&
              pair.getResult().getType() == operand.get().getType()) {
            operand.set(pair.getResult());
            break;
          }
  });
}

/// Whether all the ranges in `function` come from training, and none from samples.
bool hasOnlyTrainedRanges(FuncOp function) {
  return isTrained(function) &&
         !function.walk([](quantfork::StatsOp) { return WalkResult::interrupt(); })
              .wasInterrupted();
}

void makePairsSigned(FuncOp function) {
  function.walk([](QuantizeOp op) {
    QuantizedType type = quantizedTypeOf(op.getResult());
    if (type && llvm::all_of(op->getUsers(), llvm::IsaPred<DequantizeOp>))
      retype(op, withSign(type, true));
  });
}

/// The scale of a bias follows from its op, so no two ops share one.
void separateBiases(FuncOp function) {
  function.walk<WalkOrder::PostOrder, ReverseIterator>([](Operation *op) {
    std::optional<unsigned> index = Scheme::of(op).bias;
    Value bias = index ? op->getOperand(*index) : nullptr;
    if (index && findFloats(bias) && !bias.hasOneUse())
      op->setOperand(*index,
                     OpBuilder(bias.getDefiningOp()).clone(*bias.getDefiningOp())->getResult(0));
  });
}

/// Weights that the model computes have the type of an activation, which layers do not take.
void requantizeComputedWeights(Operation *op) {
  Scheme scheme = Scheme::of(op);
  if (!scheme.weights || !scheme.bias)
    return;
  OpOperand &weights = op->getOpOperand(*scheme.weights);
  Value source = findQuantizedSource(weights.get()), floats = findBeforePair(weights.get());
  if (!floats || isConstant(floats) || isSymmetricInt8(quantizedTypeOf(source)))
    return;
  QuantizedType type = IntegerFormat::weights(true).fit(
      op->getContext(), quantParamsOf(quantizedTypeOf(source)).rangeOf(0));
  OpBuilder builder(op);
  weights.set(createDequantize(builder, createQuantize(builder, weights.get(), type, kVolatile)));
}

/// Whether `op` is a sum whose result has far finer steps than a term of `type`, such as a mask.
bool swampsSum(Operation *op, QuantizedType type) {
  QuantizeOp user = isa<AddOp, SubOp>(op) ? findSoleQuantize(op->getResult(0)) : QuantizeOp();
  return user && isFarCoarser(type, quantizedTypeOf(user.getResult()));
}

/// Whether the integer kernel of `op` would wipe out small results that training kept: one of the
/// next few ops is infinite at zero, or the op is a logarithm itself.
bool needsSmallResults(Operation *op, int steps = 3) {
  return isa<LogSoftmaxOp>(op) || llvm::any_of(op->getUses(), [&](OpOperand &use) {
           Operation *user = use.getOwner();
           return isInfiniteAtZero(use) ||
                  (steps > 1 && isa<AddOp, SubOp, MaximumOp, MinimumOp>(user) &&
                   needsSmallResults(user, steps - 1));
         });
}

struct PrepareQuantize : impl::PrepareQuantizeBase<PrepareQuantize> {
  using Base::Base;

  void runOnOperation() override {
    FuncOp function = getOperation();
    if (activationBits != 8 && activationBits != 16) {
      function.emitError("activations have 8 or 16 bits\nChange activation-number-of-bits.");
      return signalPassFailure();
    }
    bool isUnmeasured = hasOnlyTrainedRanges(function);
    if (isPostTraining)
      shareStatistics(function);
    hoistConstants(function);
    if (!keepsInputs && llvm::is_contained(allowlist, function.getName()))
      quantizeInputsAsBytes();
    if (!isTrained(function)) // a pair from training clamps, and only for its own users
      returnThroughPairs(function);
    if (isSigned)
      makePairsSigned(function);
    if (isPostTraining && isSigned)
      quantizeRecurrentOps(function, activations());
    statisticsToPairs(function, activations(), usesFloatScales);
    separateBiases(function);
    if (isUnmeasured)
      function.walk([](Operation *op) {
        if (Scheme::of(op).fixedRange && needsSmallResults(op))
          keepInFloat(op);
      });
    if (qdqMode == "None")
      function.walk([&](Operation *op) { fixResultType(op); });
    quantizeConstants(isUnmeasured);
    propagateScales(function, kVolatile, isUnmeasured);
    if (isPostTraining && isSigned)
      function.walk(requantizeComputedWeights);
    quantizeBiases(function, biasBits, kVolatile);
    eraseUnusedConversions(function);
  }

  IntegerFormat activations() const { return IntegerFormat::activations(activationBits, isSigned); }

  IntegerFormat activationsOf(Operation *op) const {
    return isWidened(op) ? IntegerFormat::activations(16, isSigned) : activations();
  }

  void quantizeInputsAsBytes() {
    SmallVector<Value> inputs;
    for (Value input : getOperation().getArguments())
      if (isFloat32(input) && !findSoleQuantize(input))
        inputs.push_back(input);
    for (Value input : llvm::reverse(inputs))
      insertPair(input, activations().fit(&getContext(), Range{0, 255}));
  }

  void fixResultType(Operation *op) {
    Scheme scheme = Scheme::of(op);
    if (!scheme.fixedRange || !isFloat32(op->getResult(0)))
      return;
    QuantizedType type = scheme.fixedType(&getContext(), activationsOf(op));
    QuantizeOp user = findSoleQuantize(op->getResult(0));
    if (!user || quantizedTypeOf(user.getResult()) != type)
      insertPair(op->getResult(0), type, kVolatile);
  }

  /// Constants span their own values, unless their user dictates their type.
  void quantizeConstants(bool isUnmeasured) {
    ConstantPairs constants(kVolatile);
    constants.keepsTrainedSteps = isTrained(getOperation());
    getOperation().walk([&](Operation *op) {
      Scheme scheme = Scheme::of(op);
      if (isa<QuantizeOp>(op) || op->hasAttr(kKeepFloat) || scheme.isRecurrent ||
          (scheme.sharesScale && llvm::count_if(op->getOperands(), isFloat32) > 1))
        return;
      for (OpOperand &use : op->getOpOperands()) {
        if (use.getOperandNumber() == scheme.bias)
          continue;
        bool isWeights = use.getOperandNumber() == scheme.weights;
        bool isPerChannel = isWeights && isSigned && !isPerTensor &&
                            !(isDensePerTensor && isa<FullyConnectedOp>(op));
        // A kernel with no accumulator takes both of its operands in one width.
        IntegerFormat format = isWeights && (scheme.bias || activationsOf(op).bits == 8)
                                   ? IntegerFormat::weights(isSigned)
                                   : activationsOf(op);
        std::optional<int64_t> axis = isPerChannel ? scheme.channelAxis : std::nullopt;
        QuantizedType type =
            isWeights && keepsFourBits && takesInt4Weights(op, activationsOf(op).bits)
                ? findExactInt4Type(use.get(), axis)
                : nullptr;
        if (!type)
          type = constants.fit(use.get(), format, axis);
        if (type && !(isUnmeasured && swampsSum(op, type)))
          constants.insert(use, use.get(), type);
      }
    });
  }
};

} // namespace

} // namespace skerry::quantize
