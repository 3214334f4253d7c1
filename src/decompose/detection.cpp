// Non-maximum suppression over a batch and several classes, as one for each image and class.
#include "decompose/families.h"

namespace skerry::decompose {

using namespace tf;

/// The best boxes of one image, class by class, and then the best of all those.
static SmallVector<Value> selectByClass(CombinedNonMaxSuppressionOp op, Term boxes, Term scores,
                                        Emitter &e) {
  int64_t classes = shapeOf(scores)[1], count = shapeOf(op.getNmsedScores())[1];
  SmallVector<Value> places;
  for (int64_t index = 0; index < classes; ++index) {
    Term own = e.gather(boxes, e.integer(shapeOf(boxes)[1] == 1 ? 0 : index), 1);
    Term chosen = e.make<NonMaxSuppressionV3Op>(
        DType::I32, {own, e.gather(scores, e.integer(index), 1), op.getMaxOutputSizePerClass(),
                     op.getIouThreshold(), op.getScoreThreshold()});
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
  auto [bestScores, order] = sortFalling(theirScores, e.integer(count));
  Term winners = e.gather(candidates, order), isValid = apply<LessOp>(winners, blank);
  winners = e.select(isValid, winners, e.integer(0));
  Term corners =
      e.gather(e.reshape(boxes, Ints{-1, 4}),
               shapeOf(boxes)[1] == 1 ? apply<FloorDivOp>(winners, e.integer(classes)) : winners);
  if (op.getClipBoxes())
    corners = apply<MaximumOp>(apply<MinimumOp>(corners, 1.0), 0.0);
  Term zero = e.number(0, DType::F32);
  return {e.select(e.expandDims(isValid, 1), corners, zero), e.select(isValid, bestScores, zero),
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

void addDetectionDecompositions(Rules &rules) { rules.add(combinedSuppression); }

} // namespace skerry::decompose
