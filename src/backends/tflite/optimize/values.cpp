#include "backends/tflite/optimize/values.h"

#include "kernels/weights.h"

#include "mlir/Dialect/Quant/IR/QuantTypes.h"

namespace skerry::optimize {

using namespace tfl;

bool isElementwise(Operation *op) {
  return op && isTflOp(op) && TableOp(op).getSpec().has(OpSpec::Elementwise);
}

void addForBuiltins(Rules &rules, function_ref<bool(const OpSpec &)> test,
                    const Rules::Function &rule) {
  for (const OpSpec &spec : tfl::kOps)
    if (Builtin::of(spec) && test(spec))
      rules.add(spec, rule);
}

void addForElementwiseOps(Rules &rules, const Rules::Function &rule) {
  addForBuiltins(rules, [](const OpSpec &spec) { return spec.has(OpSpec::Elementwise); }, rule);
}

void addForReductions(Rules &rules, const Rules::Function &rule) {
  addForBuiltins(rules, [](const OpSpec &spec) { return Builtin::of(spec)->isReduction; }, rule);
}

bool isQuantized(Value value) { return isa<quant::QuantizedType>(getElementTypeOrSelf(value)); }

bool isQuantizedPerAxis(Value value) {
  return isa<quant::UniformQuantizedPerAxisType>(getElementTypeOrSelf(value));
}

bool isLastAxis(Value axes, Value value) {
  std::optional<int64_t> axis = findInt(axes);
  return axis && isRanked(value) && normalizeAxis(*axis, rankOf(value)) == rankOf(value) - 1;
}

bool isRunnable(Value value) { return !findRuntimeObstacle(value.getDefiningOp<TableOp>()); }

std::optional<Ints> findOrder(TransposeOp op) {
  std::optional<Ints> order = op ? findPermutation(op.getPerm()) : std::nullopt;
  return order && hasRank(op.getInput(), std::ssize(*order)) ? order : std::nullopt;
}

Value reshaped(Value value, ArrayRef<int64_t> shape, Emitter &e) {
  std::optional<Ints> target = findConstantTarget(shape);
  if (!target || isQuantizedPerAxis(value))
    return nullptr;
  Type type = withShape(value, shape);
  if (auto previous = value.getDefiningOp<ReshapeOp>(); previous && value.getType() != type)
    value = previous.getInput();
  return value.getType() == type ? value : e.make<ReshapeOp>(type, {value, e.integers(*target)});
}

Outcome reshapeLike(TableOp op, Value value, Emitter &e) {
  Value result = reshaped(value, shapeOf(op.getResult()), e);
  return result && result.getType() == op.getResult().getType() ? result : Outcome();
}

Value transposed(Value value, ArrayRef<int64_t> order, Emitter &e) {
  if (llvm::is_sorted(order))
    return value;
  if (std::optional<Tensor> constant = isQuantized(value) ? std::nullopt : findConstant(value))
    return e.constant(kernels::transpose(*constant, order));
  Type element = getElementTypeOrSelf(value);
  if (auto type = dyn_cast<quant::UniformQuantizedPerAxisType>(element))
    element = quant::UniformQuantizedPerAxisType::get(
        type.getFlags(), type.getStorageType(), type.getExpressedType(), type.getScales(),
        type.getZeroPoints(),
        static_cast<int32_t>(llvm::find(order, type.getQuantizedDimension()) - order.begin()),
        type.getStorageTypeMin(), type.getStorageTypeMax());
  return e.make<TransposeOp>(makeTensorType(permuted(shapeOf(value), order), element),
                             {value, e.integers(order)});
}

Value pseudoConstant(const Tensor &tensor, Emitter &e) {
  return e.make<PseudoConstOp>(typeOf(e.getContext(), tensor), {},
                               {{"value", Attribute(toAttribute(e.getContext(), tensor))}});
}

std::optional<Producer> Producer::of(Value value) {
  auto reshape = findSoleProducer<ReshapeOp>(value);
  auto op = findSoleProducer<TableOp>(reshape ? reshape.getInput() : value);
  if (!op || !isTflOp(op) || op->getNumResults() != 1 || !isFloat(value))
    return std::nullopt;
  return Producer{op, reshape};
}

Value Producer::reshapeLikeBefore(Value replacement, Emitter &e) {
  return reshape ? e.remake(reshape, {replacement, reshape.getShape()}) : replacement;
}

} // namespace skerry::optimize
