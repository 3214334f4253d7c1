// Works around the faults that the runtime has only at some sizes: dynamic, empty or very large
// ones. It comes after the optimizer, which would fuse the workarounds away or be hindered by them.
#include "backends/tflite/legalize/lowering.h"
#include "backends/tflite/legalize/outliner.h"
#include "backends/tflite/optimize/part.h"
#include "backends/tflite/optimize/passes.h"
#include "backends/tflite/optimize/sizes/guards.h"
#include "targets/target.h"

namespace skerry::optimize {

#define GEN_PASS_DEF_GUARDSIZES
#include "backends/tflite/optimize/passes.h.inc"

namespace {

using namespace tfl;

/// UNPACK refuses an empty tensor. SPLIT does not, and is no slower.
Outcome unpackBySplitting(UnpackOp op, Emitter &e) {
  Value input = op.getInput();
  if (!hasFault(op, Fault::EmptyUnpackFails) || hasStaticShape(input))
    return {};
  int64_t axis = fromFront(op.getAxis(), rankOf(input));
  SmallVector<Type> types(op->getNumResults(),
                          UnrankedTensorType::get(getElementTypeOrSelf(input)));
  SmallVector<Value> parts = e.makeAll(tf::SplitOp::spec(), types, {e.integer(axis), input});
  for (Value &part : parts)
    part = e.squeeze(part, axis);
  return parts;
}

/// REVERSE_V2 crashes if an axis after the reversed one is empty. GATHER copies the same runs.
Outcome reverseByGathering(ReverseV2Op op, Emitter &e) {
  Value input = op.getInput();
  std::optional<int64_t> given = findInt(op.getAxis());
  if (!hasFault(op, Fault::EmptyReverseCrashes) || !given)
    return {};
  int64_t axis = fromFront(*given, rankOf(input));
  if (isStatic(shapeOf(input).drop_front(axis + 1)))
    return {};
  Term size = e.size(input, axis);
  return e.gather(input, size - 1.0 - e.range(size), axis);
}

/// The delegate fails on a slice of or to nothing, but takes only slices whose bounds are
/// constant. So the ends are cut to the sizes at run time, as the kernel would cut them anyway.
Outcome boundAtRunTime(StridedSliceOp op, Emitter &e, const EmptyTensors &empties) {
  Value input = op.getInput();
  if (!hasFault(op, Fault::EmptySliceFails))
    return {};
  bool isDelegated = isFloat32(input) && !isSizedAtRunTime(op) && slicesAxisByAxis(op) &&
                     findUniform(op.getStrides()) == 1;
  if (!isDelegated || !empties.mayBeEmpty(input) || findShape(op.getEnd()) != Shape{rankOf(input)})
    return {};
  Term ends = apply<tf::MinimumOp>(e.shape(input), op.getEnd());
  return e.remake(op, {input, op.getBegin(), ends, op.getStrides()});
}

/// The runtime's Python interface refuses an empty output that was sized at run time, and takes a
/// copy of it.
void copyEmptyOutputs(FuncOp function, const EmptyTensors &empties) {
  Operation *terminator = function.front().getTerminator();
  for (OpOperand &output : terminator->getOpOperands()) {
    Value value = output.get();
    Operation *source = value.getDefiningOp();
    if (!source || !empties.mayBeEmpty(value) || !(isSizedAtRunTime(source) || isConstant(value)) ||
        sizeOf(dtypeOf(value)) == 0)
      continue;
    legalize::copyAtRunTime(output);
  }
}

struct GuardSizes : impl::GuardSizesBase<GuardSizes> {
  using Base::Base;

  /// Applies the first guard that takes `op`, and returns whether there was one.
  static bool guard(Operation *op, const Guards &guards, EmptyTensors &empties) {
    for (const Guards::Function &rule : guards.find(op)) {
      if (!isRanked(op->getOperand(0)) && dtypeOf(op->getOperand(0)) != DType::Resource)
        continue;
      Emitter e(op);
      Outcome outcome = rule(TableOp(op), e);
      if (!outcome.replacements || !e.getProblem().empty())
        continue;
      for (auto [result, replacement] : llvm::zip(op->getResults(), *outcome.replacements)) {
        replacement.setType(refineType(replacement.getType(), result.getType()));
        empties.replace(result, replacement);
      }
      e.replaceRoot(*outcome.replacements);
      return true;
    }
    return false;
  }

  void runOnOperation() override {
    FuncOp function = getOperation();
    EmptyTensors empties(function);
    Guards guards;
    guards.add(unpackBySplitting);
    guards.add(reverseByGathering);
    guards.add<StridedSliceOp>(
        [&](TableOp op, Emitter &e) { return boundAtRunTime(StridedSliceOp(op), e, empties); });
    addReductionGuards(guards, empties);
    if (hasFault(function, Fault::VariableKeepsShape))
      addVariableGuards(guards);
    if (hasFault(function, Fault::SamePaddingGoesNegative))
      addWindowGuards(guards);

    // This comes first, since `empties` does not know the values that a guard computes on its way.
    bool isChanged =
        hasFault(function, Fault::EmptyOperandFails) && skipEmptyOperands(function, empties);
    function.walk([&](Operation *op) { isChanged |= guard(op, guards, empties); });
    if (isChanged && failed(legalize::getLowerings().applyTo(function)))
      return signalPassFailure();
    if (function.isPublic() && hasFault(function, Fault::EmptyOutputIsRefused))
      copyEmptyOutputs(function, isChanged ? EmptyTensors(function) : empties);
  }
};

} // namespace

} // namespace skerry::optimize
