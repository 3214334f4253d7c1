#include "shapes/slice_plan.h"

#include "shapes/rules.h"

namespace skerry {

using shapes::checkSizes;
using shapes::mismatch;

bool AxisRange::isStatic() const {
  return begin.value_or(0).isStatic() && end.value_or(0).isStatic() && step.isStatic();
}

std::pair<Dim, Dim> AxisRange::resolve(Dim size) const {
  if (isDropped) {
    Dim index = begin.value_or(0);
    return {index.isNonNegative() ? index : index + size, 1};
  }
  if (!begin && !end && (step == 1 || step == -1))
    return {step == 1 ? 0 : size - 1, size};
  if (step == 1 && begin.value_or(0) == 0 && end.value_or(size) == size)
    return {0, size};
  if (!isStatic() || !size.isStatic())
    return {};

  // Walking backwards, the position before the first element is -1.
  int64_t stride = step.value(), lowest = stride > 0 ? 0 : -1, highest = size.value() + lowest;
  auto place = [&](std::optional<Dim> bound, bool isLow) {
    return bound ? std::clamp(fromFront(bound->value(), size.value()), lowest, highest)
                 : (isLow ? lowest : highest);
  };
  int64_t first = place(begin, stride > 0), last = place(end, stride < 0);
  return {first, std::max<int64_t>(llvm::divideCeilSigned(last - first, stride), 0)};
}

static Expected<std::optional<SlicePlan>> planSlice(TableOp op, const OperandFacts &in) {
  const Dims &input = in.shape(op.getOperand(0));
  Dims unknown = shapes::unknownDims(std::ssize(input));
  Dims begins = SKERRY_TRY(checkSizes(in.elements(op.getOperand(1)).value_or(unknown)));
  Dims sizes = in.elements(op.getOperand(2)).value_or(unknown);
  if (begins.size() != input.size() || sizes.size() != input.size())
    return mismatch();
  SlicePlan plan;
  for (auto [dim, begin, size] : llvm::zip(input, begins, sizes)) {
    Dim taken = size == -1 ? 0 : size;
    if (Error error =
            checkSizes({taken, dim - taken, dim - begin, dim - begin - taken}).takeError()) {
      consumeError(std::move(error));
      return fail("the slice reaches past the end of an axis");
    }
    plan.axes.push_back({.begin = begin,
                         .end = size == -1 ? std::nullopt : std::optional(begin + size),
                         .entry = std::ssize(plan.axes)});
  }
  return plan;
}

static Expected<std::optional<SlicePlan>> planStridedSlice(tf::StridedSliceOp op,
                                                           const OperandFacts &in) {
  const Dims &input = in.shape(op.getInput());
  auto begins = in.elements(op.getBegin()), ends = in.elements(op.getEnd()),
       steps = in.elements(op.getStrides());
  if (!begins || !ends || !steps)
    return std::nullopt;
  size_t entries = begins->size();
  if (ends->size() != entries || steps->size() != entries || entries > 32)
    return mismatch();
  auto masked = [&](int64_t mask) { return mask & llvm::maskTrailingOnes<uint64_t>(entries); };
  uint64_t ellipsis = masked(op.getEllipsisMask()),
           newAxes = masked(op.getNewAxisMask()) & ~ellipsis;
  int64_t skipped =
      std::ssize(input) - (static_cast<int64_t>(entries) - llvm::popcount(ellipsis | newAxes));
  if (skipped < 0 || llvm::popcount(ellipsis) > 1)
    return fail("it has more indices than there are axes");

  SlicePlan plan;
  int64_t position = 0; // in the result
  for (int64_t entry = 0; entry < std::ssize(*begins); ++entry) {
    auto has = [&](uint64_t mask) { return (mask >> entry) & 1; };
    if (has(ellipsis)) {
      plan.axes.append(skipped, {});
      position += skipped;
    } else if (has(newAxes)) {
      plan.newAxes.push_back(position++);
    } else if ((*steps)[entry] == 0) {
      return fail("a stride is 0");
    } else if (has(op.getShrinkAxisMask())) {
      Dim index = (*begins)[entry], size = input[plan.axes.size()];
      if (index.isStatic() && size.isStatic() && !normalizeAxis(index.value(), size.value()))
        return fail("the index {0} is out of range", index.value());
      plan.axes.push_back({.begin = index, .isDropped = true, .entry = entry});
    } else {
      auto bound = [&](int64_t mask, Dim value) {
        return has(mask) ? std::nullopt : std::optional(value);
      };
      plan.axes.push_back({.begin = bound(op.getBeginMask(), (*begins)[entry]),
                           .end = bound(op.getEndMask(), (*ends)[entry]),
                           .step = (*steps)[entry],
                           .entry = entry});
      ++position;
    }
  }
  plan.axes.resize(input.size());
  return plan;
}

Expected<std::optional<SlicePlan>> SlicePlan::of(TableOp op, const OperandFacts &operands) {
  if (auto strided = dyn_cast<tf::StridedSliceOp>(op.getOperation()))
    return planStridedSlice(strided, operands);
  return planSlice(op, operands);
}

Dims SlicePlan::resultShape(ArrayRef<Dim> input) const {
  Dims shape;
  for (auto [range, size] : llvm::zip(axes, input))
    if (!range.isDropped)
      shape.push_back(range.resolve(size).second);
  for (int64_t position : newAxes)
    shape.insert(shape.begin() + position, 1);
  return shape;
}

} // namespace skerry
