// The one place that works around what TFLite's kernels do not take. The limits themselves stand
// with each op in its table.
#include "dialects/tfl/builtin.h"
#include "passes/lower/lowering.h"

namespace skerry::lower {

/// A type that holds every value of `dtype`, and computes as TensorFlow does for it.
static std::optional<DType> widen(DType dtype) {
  if (dtype == DType::F16)
    return DType::F32;
  if (dtype == DType::Bool || (kIntegers.contains(dtype) && sizeOf(dtype) < 4))
    return DType::I32;
  return std::nullopt;
}

/// Runs the op in a wider type, between casts.
static Outcome widenTypes(TableOp op, Emitter &e) {
  auto widened = [](const ArgSpec &arg, Value value) {
    DType dtype = dtypeOf(value), wide = widen(dtype).value_or(dtype);
    return !arg.types.contains(dtype) && arg.types.contains(wide) ? wide : dtype;
  };
  const OpSpec &spec = op.getSpec();
  SmallVector<Value> operands;
  SmallVector<Type> types;
  for (auto [index, arg] : llvm::enumerate(spec.operands))
    for (Value operand : op.getOperandGroup(index))
      operands.push_back(e.cast(operand, widened(arg, operand)));
  for (auto [index, arg] : llvm::enumerate(spec.results))
    for (Value result : op.getResultGroup(index))
      types.push_back(
          makeTensorType(findShape(result), toElementType(e.getContext(), widened(arg, result))));
  if (llvm::equal(operands, op->getOperands()) &&
      llvm::equal(TypeRange(types), op->getResultTypes(),
                  [](Type a, Type b) { return toDType(a) == toDType(b); }))
    return {};
  SmallVector<Value> results = e.makeAll(spec, types, operands, {}, op);
  for (auto [result, original] : llvm::zip(results, op->getResults()))
    result = e.cast(result, dtypeOf(original));
  return results;
}

/// Broadcasts the operands explicitly and runs the op on vectors.
static Outcome flattenBroadcast(TableOp op, Emitter &e) {
  if (rankOf(op.getResult()) <= tfl::Builtin::of(op)->maxBroadcastRank || !tfl::mayBroadcast(op) ||
      isa<tfl::SelectOp>(op.getOperation()))
    return {};
  Value shape = e.shape(op.getOperand(0));
  for (Value operand : op->getOperands().drop_front())
    shape = e.make<tf::BroadcastArgsOp>({shape, e.shape(operand)});
  SmallVector<Value> vectors;
  for (Value operand : op->getOperands()) {
    bool isOneElement = llvm::all_of(shapeOf(operand), [](int64_t size) { return size == 1; });
    Value spread = isOneElement ? operand : e.make<tf::BroadcastToOp>({operand, shape});
    vectors.push_back(
        e.reshape(e.getShapes().haveSameShape(spread, operand) ? operand : spread, Ints{-1}));
  }
  Shape flat = {product(toDims(shapeOf(op.getResult()))).value()};
  Value result = e.makeAll(op.getSpec(), makeTensorType(flat, getElementTypeOrSelf(op.getResult())),
                           vectors, {}, op)
                     .front();
  return e.make<tf::ReshapeOp>({result, shape});
}

void addRuntimeLimitRules(Rules &rules) {
  auto ifStuck = [](Outcome (*rule)(TableOp, Emitter &)) -> Rules::Function {
    return [=](TableOp op, Emitter &e) {
      return tfl::findRuntimeObstacle(op) ? rule(op, e) : Outcome();
    };
  };
  Rules::Function flatten = ifStuck(flattenBroadcast), widen = ifStuck(widenTypes);
  for (const OpSpec &spec : tfl::kOps) {
    if (spec.has(OpSpec::Constant))
      continue;
    if (!spec.results.empty())
      rules.add(spec, flatten);
    rules.anyRank.add(spec, widen);
  }
}

} // namespace skerry::lower
