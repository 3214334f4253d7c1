// Reference kernels for ops that search or rank, such as `ArgMax`, `TopKV2`, `Where` and
// non-maximum suppression.
#include "kernels/search.h"

#include "kernels/slicing.h"
#include "kernels/weights.h"
#include "reference/fold_budget.h"
#include "reference/kernels.h"
#include "reference/suppression.h"

namespace skerry::reference {

using namespace tf;

static Computed argExtreme(TableOp op, const Call &call) {
  const Tensor &input = call.operands[0];
  int64_t axis = SKERRY_TRY(call.axis(op.getOperand(1), input.rank()));
  if (input.shape()[axis] == 0)
    return fail("the axis that it searches is empty");
  Ints order = axesBetween(0, input.rank());
  std::rotate(order.begin() + axis, order.begin() + axis + 1, order.end());
  return Computed(kernels::rankRows(kernels::transpose(input, order), 1,
                                    isa<ArgMaxOp>(op.getOperation())))
      .then([&](const Tensor &best) {
        return kernels::cast(best, call.dtype()).reshaped(call.shape());
      });
}

static Computed topK(TopKV2Op op, const Call &call) {
  const Tensor &input = call[op.getInput()];
  int64_t count = call.shape().back();
  std::optional<Tensor> best = kernels::rankRows(input, count, /*wantsGreatest=*/true);
  if (!best)
    return {};
  Ints places = kernels::toInts(*best);
  for (int64_t i : llvm::seq(std::ssize(places)))
    places[i] += i / count * input.shape().back();
  Tensor values = kernels::gather(input.reshaped(input.count()), 0, places).value_or(input);
  return Tensors{values.reshaped(call.shape()), kernels::cast(*best, call.resultTypes[1])};
}

static Computed where(WhereOp op, const Call &call) {
  const Tensor &input = call[op.getInput()];
  return kernels::isCastable(input.dtype()) ? kernels::findTrue(kernels::cast(input, DType::Bool))
                                            : Computed();
}

static Computed unique(UniqueOp op, const Call &call) {
  const Tensor &input = call[op.getX()];
  kernels::Distinct distinct = kernels::findDistinct(input);
  return Tensors{kernels::gather(input, 0, distinct.firsts).value_or(input),
                 toIndices(distinct.groups, call.resultTypes[1])};
}

static Computed bucketize(BucketizeOp op, const Call &call) {
  SmallVector<float> boundaries;
  for (const APFloat &boundary : op.get<ArrayAttr>("boundaries").getAsValueRange<FloatAttr>())
    boundaries.push_back(static_cast<float>(boundary.convertToDouble()));
  return kernels::bucketize(call[op.getInput()], boundaries);
}

Computed suppress(const Invocation &call, const kernels::Suppression &rule, bool pads) {
  Tensor boxes = kernels::cast(call.operands[0], DType::F32),
         scores = kernels::cast(call.operands[1], DType::F32);
  if (rule.most < 0 || boxes.count() != 4 * scores.count())
    return fail("it needs a box for each score, and a count that is not negative");
  auto chosen = rule.select(boxes.values<float>(), scores.values<float>());
  auto count = static_cast<int32_t>(chosen.size());
  chosen.resize(pads ? rule.most : count);
  Tensors results = {
      Tensor::generate<int32_t>(std::ssize(chosen), [&](int64_t i) { return chosen[i].index; })};
  if (call.resultTypes.size() == 3)
    results.push_back(kernels::cast(
        Tensor::generate<float>(std::ssize(chosen), [&](int64_t i) { return chosen[i].score; }),
        call.resultTypes[1]));
  if (call.resultTypes.size() > 1)
    results.push_back(Tensor::scalar(count));
  return results;
}

kernels::Suppression readSuppression(ArrayRef<Tensor> operands) {
  auto number = [&](size_t index, float fallback) {
    return index < operands.size() ? floatOf(operands[index]) : fallback;
  };
  return {kernels::toInts(operands[2]).front(), number(3, 0), number(4, -INFINITY), number(5, 0)};
}

static Computed suppression(TableOp op, const Call &call) {
  if (call.isFolding && !isQuickToFold(call, static_cast<double>(call.operands[0].count())))
    return {};
  kernels::Suppression rule = readSuppression(call.operands);
  if (rule.sigma > 0) // the soft kind only lowers scores
    rule.overlapLimit = INFINITY;
  return suppress(call, rule, op.get<bool>("pad_to_max_output_size"));
}

void addSearchKernels(Kernels &table) {
  table.add<ArgMaxOp, ArgMinOp>(argExtreme);
  table.add(topK);
  table.add(bucketize);
  table.unsized.add(where);
  table.unsized.add(unique);
  table.unsized.add<NonMaxSuppressionV2Op, NonMaxSuppressionV3Op, NonMaxSuppressionV4Op,
                    NonMaxSuppressionV5Op>(suppression);
}

} // namespace skerry::reference
