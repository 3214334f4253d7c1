// Non-maximum suppression, with TensorFlow's results from TFLite's kernels.
#include "backends/tflite/legalize/lowering.h"

namespace skerry::legalize {

using namespace tf;

/// TensorFlow suppresses a box whose overlap exceeds the threshold, and TFLite one that reaches it.
static Term justAbove(Term threshold) {
  return apply<MinimumOp>(threshold * (1 + 0x1p-23) + std::numeric_limits<float>::min(), 1.0);
}

/// TFLite's kernel takes a box again and again until the box suppresses itself, which one without
/// an area never does. So a box that can suppress no other, for that reason or since `overlap` is
/// 1, gives way to one that lies far from all.
static Term setApart(Term boxes, Term overlap) {
  constexpr float kFar = 0x1p40F;
  Emitter &e = *boxes.emitter;
  auto corners = [&](ArrayRef<float> values) { return e.constant(Tensor::vector<float>(values)); };
  Term sides = e.slice(boxes, 1, 2, 4) - e.slice(boxes, 1, 0, 2);
  Term area = apply<AbsOp>(e.make<ProdOp>({sides, e.integer(1)}, {{"keep_dims", true}}));
  Term canSuppress = apply<LogicalAndOp>(apply<GreaterOp>(area, 0.0), apply<LessOp>(overlap, 1.0));
  Term numbers = e.expandDims(e.cast(e.range(e.size(boxes, 0)), DType::F32), 1);
  return e.select(canSuppress, boxes,
                  numbers * corners({kFar, 0, kFar, 0}) + corners({kFar, 0, 1.5F * kFar, 1}));
}

/// Among equal scores TensorFlow takes the first box, and TFLite any. So the boxes are sorted,
/// which keeps that order, and TFLite sees their ranks in place of their scores.
static std::pair<Term, Term> selectHard(Term boxes, Value scores, Value limit, Term overlap,
                                        Value floor, Emitter &e) {
  Type indices = RankedTensorType::get(kDynamicDim, IntegerType::get(e.getContext(), 32));
  Term count = e.size(scores, 0);
  SmallVector<Value> sorted =
      e.makeAll(TopKV2Op::spec(), {scores.getType(), indices}, {scores, count});
  Term ranks = e.select(apply<GreaterOp>(e.term(sorted[0]), floor),
                        e.cast(count - e.range(count), DType::F32), e.number(-1, DType::F32));
  SmallVector<Value> found =
      e.makeAll(tfl::NonMaxSuppressionV4Op::spec(), {indices, count.getType()},
                {e.gather(setApart(boxes, overlap), sorted[1]), ranks, limit, justAbove(overlap),
                 e.number(0, DType::F32)});
  return {e.gather(sorted[1], e.make<SliceOp>({found[0], e.integers(0), e.vector(found[1])})),
          e.term(found[1])};
}

static Outcome suppression(TableOp op, Emitter &e) {
  auto operandOr = [&](unsigned index, double otherwise) {
    return index < op->getNumOperands() ? e.cast(op.getOperand(index), DType::F32)
                                        : e.number(otherwise, DType::F32);
  };
  Term boxes = operandOr(0, 0), scores = operandOr(1, 0), limit = e.term(op.getOperand(2));
  Term overlap = operandOr(3, op.get<float>("iou_threshold")),
       floor = operandOr(4, std::numeric_limits<float>::lowest());
  auto [selected, valid] = selectHard(boxes, scores, limit, overlap, floor, e);
  SmallVector<Value> results = {selected};
  if (op->getNumResults() == 3)
    results.push_back(e.gather(op.getOperand(1), selected));
  if (op->getNumResults() == 3 && findUniform(op.getOperand(5)) != 0) {
    // With a sigma above 0, scores decay instead, and TensorFlow ignores the threshold.
    if (!findUniform(op.getOperand(5)))
      return fail("its soft_nms_sigma is not a constant");
    results = e.makeAll(tfl::NonMaxSuppressionV5Op::spec(),
                        {selected.getType(),
                         RankedTensorType::get(kDynamicDim, Float32Type::get(e.getContext())),
                         valid.getType()},
                        {setApart(boxes, e.number(0, DType::F32)), scores, limit,
                         e.number(1, DType::F32), floor, operandOr(5, 0)});
    valid = e.term(results.pop_back_val());
    for (Value &result : results)
      result = e.make<SliceOp>({result, e.integers(0), e.vector(valid)});
  }
  if (op.get<bool>("pad_to_max_output_size"))
    for (Value &result : results)
      result =
          e.make<PadOp>({result, e.reshape(e.vector({e.integer(0), limit - valid}), Ints{1, 2})});
  if (op->getNumResults() > 1)
    results.push_back(valid);
  return results;
}

/// The kernels always pad their results.
static Outcome paddedSuppression(TableOp op, Emitter &e) {
  std::optional<Shape> shape = findShape(op.getResult());
  bool isFull = op.get<bool>("pad_to_max_output_size") || (shape && isStatic(*shape));
  return isFull ? toBuiltin(op, e) : Outcome();
}

void addDetectionRules(Lowerings &rules) {
  rules.decompose.add<NonMaxSuppressionOp, NonMaxSuppressionV2Op, NonMaxSuppressionV3Op,
                      NonMaxSuppressionV4Op, NonMaxSuppressionV5Op>(suppression);
  rules.legalize.add<NonMaxSuppressionV4Op, NonMaxSuppressionV5Op>(paddedSuppression);
}

} // namespace skerry::legalize
