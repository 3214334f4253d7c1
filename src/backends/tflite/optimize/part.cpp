#include "backends/tflite/optimize/part.h"

namespace skerry::optimize {

using namespace tfl;

std::optional<Part> Part::of(ArrayRef<int64_t> shape, ArrayRef<AxisRange> ranges) {
  return of(shape, ranges, shape);
}

/// 0 or -1, if `range` takes just that position.
static std::optional<int64_t> findEnd(const AxisRange &range) {
  Dim begin = range.begin.value_or(0);
  bool isFirst = begin == 0 && range.end == Dim(1), isLast = begin == -1 && !range.end;
  return range.step == 1 && (isFirst || isLast) ? std::optional(begin.value()) : std::nullopt;
}

/// Only `resultShape` can show that a dynamic axis is not empty.
std::optional<Part> Part::of(ArrayRef<int64_t> shape, ArrayRef<AxisRange> ranges,
                             ArrayRef<int64_t> resultShape) {
  if (shape.size() != ranges.size() || shape.size() != resultShape.size())
    return std::nullopt;
  Part part;
  for (auto [axis, size, range] : llvm::enumerate(shape, ranges)) {
    if (range.isWhole())
      continue;
    if (std::optional<int64_t> end = findEnd(range);
        end && size == kDynamicDim && resultShape[axis] == 1) {
      part.cutsMade.push_back({static_cast<int64_t>(axis), *end, 1, 1});
      continue;
    }
    if (size == kDynamicDim || range.step.value() < 1)
      return std::nullopt;
    auto [first, count] = range.resolve(size);
    if (count.value() < 1)
      return std::nullopt;
    if (count != size)
      part.cutsMade.push_back({static_cast<int64_t>(axis), first.value(), count.value(),
                               count == 1 ? 1 : range.step.value()});
  }
  return part;
}

std::optional<Part> Part::of(SliceOp op) {
  std::optional<Ints> begins = findInts(op.getBegin()), sizes = findInts(op.getSize());
  if (!isRanked(op.getInput()) || !begins || !sizes || begins->size() != sizes->size())
    return std::nullopt;
  SmallVector<AxisRange> ranges;
  for (auto [begin, size] : llvm::zip(*begins, *sizes))
    ranges.push_back({begin, size == -1 ? std::nullopt : std::optional(Dim(begin) + size)});
  return of(shapeOf(op.getInput()), ranges);
}

bool slicesAxisByAxis(StridedSliceOp op) {
  return !op.getEllipsisMask() && !op.getNewAxisMask() && !op.getShrinkAxisMask() &&
         !op.getOffset();
}

std::optional<Part> Part::of(StridedSliceOp op) {
  std::optional<Ints> begins = findInts(op.getBegin()), ends = findInts(op.getEnd()),
                      steps = findInts(op.getStrides());
  if (!isRanked(op.getInput()) || !begins || !ends || !steps || !slicesAxisByAxis(op))
    return std::nullopt;
  SmallVector<AxisRange> ranges;
  int64_t beginMask = op.getBeginMask(), endMask = op.getEndMask();
  for (auto [begin, end, step] : llvm::zip(*begins, *ends, *steps)) {
    ranges.push_back({beginMask & 1 ? std::nullopt : std::optional<Dim>(begin),
                      endMask & 1 ? std::nullopt : std::optional<Dim>(end), step});
    beginMask >>= 1;
    endMask >>= 1;
  }
  return of(shapeOf(op.getInput()), ranges, shapeOf(op.getResult()));
}

const Part::Cut *Part::findCut(int64_t axis) const {
  const Cut *cut = llvm::find_if(cutsMade, [&](const Cut &each) { return each.axis == axis; });
  return cut == cutsMade.end() ? nullptr : cut;
}

std::optional<Part> Part::beforeBroadcast(Value operand, Value result) const {
  if (!isRanked(operand) || rankOf(operand) > rankOf(result))
    return std::nullopt;
  Part part;
  for (Cut cut : cutsMade) {
    int64_t size = shapeOf(result)[cut.axis];
    cut.axis -= rankOf(result) - rankOf(operand);
    if (cut.axis < 0 || shapeOf(operand)[cut.axis] == 1)
      continue;
    if (shapeOf(operand)[cut.axis] != size)
      return std::nullopt;
    part.cutsMade.push_back(cut);
  }
  return part;
}

Type Part::typeIn(Value value) const {
  Shape shape(shapeOf(value));
  for (const Cut &cut : cutsMade)
    shape[cut.axis] = cut.count;
  return withShape(value, shape);
}

double Part::countIn(Value value) const {
  double count = 1;
  for (int64_t size : cast<ShapedType>(typeIn(value)).getShape())
    count *= size == kDynamicDim ? 1 : static_cast<double>(size);
  return count;
}

double Part::countLeftOutOf(Value value) const {
  constexpr double kUsualLength = 32;
  double all = Part().countIn(value);
  for (const Cut &cut : cutsMade)
    all *= shapeOf(value)[cut.axis] == kDynamicDim ? kUsualLength : 1;
  return all - countIn(value);
}

Value Part::takeFrom(Value value, Emitter &e) const {
  if (isWhole() || typeIn(value) == value.getType())
    return value;
  Ints begins(rankOf(value), 0), ends(shapeOf(value)), steps(rankOf(value), 1);
  int64_t openEnds = 0;
  for (auto [axis, end] : llvm::enumerate(ends))
    if (end == kDynamicDim) {
      end = 0;
      openEnds |= int64_t{1} << axis;
    }
  for (const Cut &cut : cutsMade) {
    begins[cut.axis] = cut.first;
    ends[cut.axis] = cut.first + (cut.count - 1) * cut.step + 1;
    steps[cut.axis] = cut.step;
    if (cut.first >= 0)
      openEnds &= ~(int64_t{1} << cut.axis);
  }
  return e.make<StridedSliceOp>(typeIn(value),
                                {value, e.integers(begins), e.integers(ends), e.integers(steps)},
                                {{"end_mask", openEnds}});
}

} // namespace skerry::optimize
