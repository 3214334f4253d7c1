// Rewrites a `StridedSlice` so that it needs neither an ellipsis mask nor a new-axis mask.
#include "backends/tflite/legalize/lowering.h"
#include "compat/tflite/rules.h"

namespace skerry::compat {

using namespace tf;

namespace {

/// The entries of a StridedSlice.
struct Entries {
  Ints begin, end, steps;
  int64_t beginMask = 0, endMask = 0, shrinkMask = 0;

  void add(int64_t first, int64_t last, int64_t step, bool masksBegin, bool masksEnd,
           bool shrinks) {
    beginMask |= int64_t{masksBegin} << begin.size();
    endMask |= int64_t{masksEnd} << begin.size();
    shrinkMask |= int64_t{shrinks} << begin.size();
    begin.push_back(first);
    end.push_back(last);
    steps.push_back(step);
  }
  void addWhole(int64_t first, int64_t last) { add(first, last, 1, true, true, false); }
};

} // namespace

/// New axes become a reshape of the input, and an ellipsis, written or implied, becomes the entries
/// that it stands for.
static Outcome spellOut(StridedSliceOp op, Emitter &e) {
  constexpr int64_t kMostEntries = 31;
  std::optional<Ints> begin = findInts(op.getBegin()), end = findInts(op.getEnd()),
                      steps = findInts(op.getStrides());
  if (!isRanked(op.getInput()) || !begin || !end || !steps || end->size() != begin->size() ||
      steps->size() != begin->size() || std::ssize(*begin) + rankOf(op.getInput()) > kMostEntries)
    return {};
  uint64_t all = llvm::maskTrailingOnes<uint64_t>(begin->size()),
           ellipsis = op.getEllipsisMask() & all, newAxes = op.getNewAxisMask() & all & ~ellipsis;
  int64_t skipped = rankOf(op.getInput()) - llvm::popcount(all & ~(ellipsis | newAxes));
  if (skipped < 0 || llvm::popcount(ellipsis) > 1 || (!ellipsis && !newAxes && !skipped))
    return {};

  Entries entries;
  Shape shape(shapeOf(op.getInput()));
  for (auto [index, first, last, step] : llvm::enumerate(*begin, *end, *steps)) {
    auto has = [&](uint64_t mask) -> bool { return (mask >> index) & 1; };
    if (has(ellipsis)) {
      for (int64_t count = 0; count < skipped; ++count)
        entries.addWhole(0, 0);
    } else if (has(newAxes)) {
      shape.insert(shape.begin() + entries.begin.size(), 1);
      entries.addWhole(first, last);
    } else {
      entries.add(first, last, step, has(op.getBeginMask()), has(op.getEndMask()),
                  has(op.getShrinkAxisMask()));
    }
  }
  for (int64_t size : ArrayRef(shape).drop_front(entries.begin.size()))
    entries.addWhole(0, std::max<int64_t>(size, 0));

  std::optional<Ints> target = findConstantTarget(shape);
  if (newAxes && !target)
    return {};
  Value input = newAxes ? e.reshape(op.getInput(), *target) : op.getInput();
  auto bounds = [&](ArrayRef<int64_t> values) {
    return e.cast(e.constant(Tensor::vector<int64_t>(values)), dtypeOf(op.getBegin()));
  };
  Value slice = e.copyAsDeclared(
                     op, {input, bounds(entries.begin), bounds(entries.end), bounds(entries.steps)})
                    .front();
  std::pair<StringRef, int64_t> masks[] = {{"begin_mask", entries.beginMask},
                                           {"end_mask", entries.endMask},
                                           {"ellipsis_mask", 0},
                                           {"new_axis_mask", 0},
                                           {"shrink_axis_mask", entries.shrinkMask}};
  for (auto [name, mask] : masks)
    slice.getDefiningOp()->setAttr(name, Builder(op).getI64IntegerAttr(mask));
  return slice;
}

void addSliceMaskRules(Rules &rules) { rules.add(spellOut); }

} // namespace skerry::compat
