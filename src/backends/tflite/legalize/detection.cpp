// The ops with which detectors choose and cut out their boxes.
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

namespace {

/// Where the crops sample the image along one of its axes: a row of coordinates for each box.
struct Samples {
  Samples(CropAndResizeOp op, int64_t axis, int64_t count, Emitter &e)
      : last(e.cast(e.size(op.getImage(), axis) - 1.0, DType::F32)), places(last) {
    Term from = e.slice(op.getBoxes(), 1, axis - 1, axis),
         to = e.slice(op.getBoxes(), 1, axis + 1, axis + 2);
    places = count == 1 ? 0.5 * (from + to) * last
                        : from * last + e.cast(e.range(e.integer(count)), DType::F32) *
                                            ((to - from) * last / (count - 1.0));
  }

  Term isInside() const {
    return apply<LogicalAndOp>(apply<GreaterEqualOp>(places, 0.0),
                               apply<LessEqualOp>(places, last));
  }
  Term fraction() const { return places - apply<FloorOp>(places); }
  Term toIndex(Term whole) const {
    return whole.emitter->cast(apply<MaximumOp>(apply<MinimumOp>(whole, last), 0.0), DType::I32);
  }
  Term below() const { return toIndex(apply<FloorOp>(places)); }
  Term above() const { return toIndex(apply<CeilOp>(places)); }
  Term nearest() const { return toIndex(apply<FloorOp>(places + 0.5)); }

  Term last, places;
};

} // namespace

static Outcome cropAndResize(CropAndResizeOp op, Emitter &e) {
  std::optional<Ints> size = findInts(op.getCropSize());
  if (!size || *llvm::min_element(*size) < 1)
    return fail("its crop size is not a positive constant");
  Samples ys(op, 1, (*size)[0], e), xs(op, 2, (*size)[1], e);
  auto asRows = [&](Value values) { return e.reshape(values, Ints{-1, (*size)[0], 1, 1}); };
  auto asColumns = [&](Value values) { return e.reshape(values, Ints{-1, 1, (*size)[1], 1}); };

  Value image = op.getImage();
  Term pixels = e.reshape(e.cast(image, DType::F32), {e.size(image, {0, 1, 2}), e.size(image, 3)});
  auto sample = [&](Term y, Term x) {
    Term row = e.reshape(op.getBoxInd(), Ints{-1, 1, 1, 1}) * e.size(image, 1) + asRows(y);
    return e.make<GatherNdOp>({pixels, row * e.size(image, 2) + asColumns(x)});
  };
  auto mix = [](Term from, Term to, Term fraction) { return from + (to - from) * fraction; };
  auto alongRow = [&](Term y) {
    return mix(sample(y, xs.below()), sample(y, xs.above()), asColumns(xs.fraction()));
  };
  Term crops = op.getMethod() == "nearest"
                   ? sample(ys.nearest(), xs.nearest())
                   : mix(alongRow(ys.below()), alongRow(ys.above()), asRows(ys.fraction()));
  return e.select(apply<LogicalAndOp>(asRows(ys.isInside()), asColumns(xs.isInside())), crops,
                  e.number(op.getExtrapolationValue(), DType::F32));
}

/// The best boxes of one image, class by class, and then the best of all those.
static SmallVector<Value> selectByClass(CombinedNonMaxSuppressionOp op, Term boxes, Term scores,
                                        Emitter &e) {
  int64_t classes = shapeOf(scores)[1], count = shapeOf(op.getNmsedScores())[1];
  Term overlap = e.term(op.getIouThreshold());
  SmallVector<Value> places;
  for (int64_t index = 0; index < classes; ++index) {
    Term own = e.gather(boxes, e.integer(shapeOf(boxes)[1] == 1 ? 0 : index), 1);
    Term chosen = selectHard(own, e.gather(scores, e.integer(index), 1),
                             op.getMaxOutputSizePerClass(), overlap, op.getScoreThreshold(), e)
                      .first;
    places.push_back(chosen * e.integer(classes) + e.integer(index));
  }
  // Blanks follow the chosen places, so that there are enough and they lose every comparison.
  Term blank = e.size(scores, {0, 1});
  places.push_back(e.make<FillOp>({e.integers(count), blank}));
  Term candidates = e.concat(places, 0);
  Term allScores =
      e.make<PadV2Op>({e.reshape(scores, Ints{-1}), e.paddings({0, 1}),
                       e.number(-std::numeric_limits<double>::infinity(), DType::F32)});
  Term theirScores = e.gather(allScores, candidates);
  SmallVector<Value> best = e.makeAll(TopKV2Op::spec(),
                                      {UnrankedTensorType::get(getElementTypeOrSelf(scores)),
                                       UnrankedTensorType::get(getElementTypeOrSelf(blank))},
                                      {theirScores, e.integer(count)});
  Term winners = e.gather(candidates, best[1]), isValid = apply<LessOp>(winners, blank);
  winners = e.select(isValid, winners, e.integer(0));
  Term corners =
      e.gather(e.reshape(boxes, Ints{-1, 4}),
               shapeOf(boxes)[1] == 1 ? apply<FloorDivOp>(winners, e.integer(classes)) : winners);
  if (op.getClipBoxes())
    corners = apply<MaximumOp>(apply<MinimumOp>(corners, 1.0), 0.0);
  Term zero = e.number(0, DType::F32);
  return {e.select(e.expandDims(isValid, 1), corners, zero), e.select(isValid, best[0], zero),
          e.cast(apply<FloorModOp>(winners, e.integer(classes)), DType::F32),
          e.make<SumOp>({e.cast(isValid, DType::I32), e.integer(0)})};
}

static Outcome combinedSuppression(CombinedNonMaxSuppressionOp op, Emitter &e) {
  constexpr int64_t kMostRounds = 4096;
  int64_t batch = shapeOf(op.getScores())[0], classes = shapeOf(op.getScores())[2],
          sets = shapeOf(op.getBoxes())[2];
  if (batch < 1 || classes < 1 || (sets != 1 && sets != classes) ||
      shapeOf(op.getNmsedScores())[1] < 1)
    return fail("it needs constant limits, and a fixed batch size, which --input can give");
  if (batch > kMostRounds / classes)
    return fail("its batch size times its number of classes is above {0}", kMostRounds);
  SmallVector<SmallVector<Value>> columns(op->getNumResults());
  for (int64_t image = 0; image < batch; ++image) {
    Term boxes = e.gather(op.getBoxes(), e.integer(image)),
         scores = e.gather(op.getScores(), e.integer(image));
    for (auto [column, result] : llvm::zip(columns, selectByClass(op, boxes, scores, e)))
      column.push_back(result);
  }
  return llvm::map_to_vector(
      columns, [&](ArrayRef<Value> column) -> Value { return e.make<PackOp>(column); });
}

/// The kernels always pad their results.
template <typename Op>
static Outcome paddedSuppression(TableOp op, Emitter &e) {
  std::optional<Shape> shape = findShape(op.getResult());
  bool isFull = op.get<bool>("pad_to_max_output_size") || (shape && isStatic(*shape));
  return isFull ? direct<Op>(op, e) : Outcome();
}

void addDetectionRules(Lowerings &rules) {
  rules.decompose.add(combinedSuppression);
  rules.decompose.add<NonMaxSuppressionOp, NonMaxSuppressionV2Op, NonMaxSuppressionV3Op,
                      NonMaxSuppressionV4Op, NonMaxSuppressionV5Op>(suppression);
  rules.decompose.add(cropAndResize);
  rules.legalize.add<NonMaxSuppressionV4Op>(paddedSuppression<tfl::NonMaxSuppressionV4Op>);
  rules.legalize.add<NonMaxSuppressionV5Op>(paddedSuppression<tfl::NonMaxSuppressionV5Op>);
}

} // namespace skerry::legalize
