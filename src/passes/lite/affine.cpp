// Folds a constant scale or shift per channel into the weights and the bias of the op before it.
// Batch normalization and BiasAdd both end here.
#include "kernels/elementwise.h"
#include "kernels/weights.h"
#include "passes/lite/optimizations.h"

namespace skerry::lite {
namespace {

using namespace tfl;
using kernels::Binary;

/// A convolution or a dense layer: its result is linear in its weights, plus its bias.
class AffineOp {
public:
  static std::optional<AffineOp> producing(Value value) {
    std::optional<Producer> producer = Producer::of(value);
    if (!producer || activationOf(producer->op) != "NONE" || !isRanked(producer->op.getResult()) ||
        !isa<Conv2DOp, Conv3DOp, DepthwiseConv2DOp, TransposeConvOp, FullyConnectedOp>(
            producer->op.getOperation()))
      return std::nullopt;
    Value bias = producer->op->getOperands().back();
    int64_t channels =
        rankOf(producer->op.getResult()) ? shapeOf(producer->op.getResult()).back() : kOpenDim;
    if (channels <= 0)
      return std::nullopt;
    std::optional<Tensor> biasValue =
        isOmitted(bias) ? Tensor::zeros(DType::F32, channels) : findConstant(bias);
    if (!biasValue || biasValue->dtype() != DType::F32 || biasValue->shape() != ArrayRef(channels))
      return std::nullopt;
    return AffineOp(*producer, *biasValue);
  }

  int64_t channels() const { return bias.count(); }

  void shift(Binary addOrSub, const Tensor &amounts) { updateBias(addOrSub, amounts); }

  /// Fails if the weights are not constant, or a factor would turn a sum into NaN.
  LogicalResult scale(const Tensor &factors) {
    std::optional<Tensor> constant = findConstant(producer.op.getOperand(1));
    if (!constant || constant->dtype() != DType::F32 || constant->rank() < 2 ||
        !llvm::all_of(factors.values<float>(), [](float factor) { return std::isfinite(factor); }))
      return failure();
    int64_t axis =
        isa<DepthwiseConv2DOp, Conv3DOp>(producer.op.getOperation()) ? constant->rank() - 1 : 0;
    if (constant->shape()[axis] != channels())
      return failure();
    weights = kernels::scaleAlong(*constant, axis, factors);
    if (!isOmitted(producer.op->getOperands().back()))
      updateBias(Binary::Mul, factors);
    return success();
  }

  /// Emits the changed op in place of `last`, whose activation it takes over.
  Value emit(TableOp last, Emitter &e) {
    SmallVector<Value> operands(producer.op->getOperands());
    if (weights)
      operands[1] = e.constant(*weights);
    if (hasNewBias)
      operands.back() = e.constant(bias);
    return producer.reshapeLikeBefore(
        e.remake(producer.op, operands, {{kActivation, activationOf(last)}}), e);
  }

private:
  AffineOp(Producer producer, Tensor bias) : producer(producer), bias(std::move(bias)) {}

  void updateBias(Binary function, const Tensor &operand) {
    bias = kernels::apply(function, bias, operand).value_or(bias);
    hasNewBias = true;
  }

  Producer producer;
  Tensor bias;
  bool hasNewBias = false;
  std::optional<Tensor> weights;
};

Outcome foldConstantOperand(TableOp op, Emitter &e) {
  std::optional<ConstantOperand> operand = ConstantOperand::of(op);
  std::optional<AffineOp> affine = operand ? AffineOp::producing(operand->other) : std::nullopt;
  if (!operand || !affine || (operand->isOnLeft && !op.getSpec().has(OpSpec::Commutative)))
    return {};
  std::optional<Tensor> numbers =
      findPerChannel(operand->constant, shapeOf(operand->other), affine->channels());
  if (numbers && isa<DivOp>(op.getOperation()))
    numbers = kernels::apply(kernels::Unary::Reciprocal, *numbers);
  if (!numbers || numbers->dtype() != DType::F32)
    return {};
  if (isa<AddOp, SubOp>(op.getOperation()))
    affine->shift(isa<AddOp>(op.getOperation()) ? Binary::Add : Binary::Sub, *numbers);
  else if (failed(affine->scale(*numbers)))
    return {};
  return affine->emit(op, e);
}

/// Attention scales its scores, several ops after the dense layer that could do it for free.
Outcome hoistScale(TableOp op, Emitter &e) {
  constexpr size_t kMostSteps = 6;
  std::optional<NumberOperand> operand = NumberOperand::of(op);
  bool divides = isa<DivOp>(op.getOperation());
  if (!operand || activationOf(op) != "NONE" || (divides && operand->isOnLeft))
    return {};
  SmallVector<Operation *> linearOps; // each is linear in its first operand
  Value source = operand->other;
  std::optional<AffineOp> affine;
  while (!(affine = AffineOp::producing(source))) {
    auto step = findSoleProducer<TableOp>(source);
    if (!step || linearOps.size() == kMostSteps ||
        !isa<BatchMatmulOp, TransposeOp, ReshapeOp>(step.getOperation()))
      return {};
    linearOps.push_back(step);
    source = step.getOperand(0);
  }
  auto factor = static_cast<float>(divides ? 1 / operand->number : operand->number);
  if (failed(affine->scale(Tensor::filled(affine->channels(), Tensor::scalar(factor)))))
    return {};
  Value result = affine->emit(op, e);
  for (Operation *step : llvm::reverse(linearOps)) {
    SmallVector<Value> operands(step->getOperands());
    operands.front() = result;
    result = e.remake(step, operands);
  }
  return result;
}

Outcome foldNegation(NegOp op, Emitter &e) {
  std::optional<AffineOp> affine = AffineOp::producing(op.getX());
  if (!affine || failed(affine->scale(Tensor::filled(affine->channels(), Tensor::scalar(-1.0F)))))
    return {};
  return affine->emit(op, e);
}

} // namespace

void addAffineRules(Rules &rules) {
  rules.add<AddOp, SubOp, MulOp, DivOp>(foldConstantOperand);
  rules.add<MulOp, DivOp>(hoistScale);
  rules.add(foldNegation);
}

} // namespace skerry::lite
