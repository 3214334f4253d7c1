// Where a window is narrower than its stride, SAME may leave the last rows or columns unread.
// The delegate then pads by a negative amount, and reads the wrong pixels.
#include "backends/tflite/optimize/sizes/guards.h"
#include "backends/tflite/optimize/sliding.h"

namespace skerry::optimize {

using namespace tfl;

static bool mayLeaveUnread(const WindowAxis &window, int64_t size) {
  int64_t lastStep = size == kDynamicDim ? window.stride : (size - 1) % window.stride + 1;
  return window.reach().value() < lastStep;
}

/// The zeros that SAME adds before and after `axis` of `image`.
static std::array<Value, 2> samePadding(const WindowAxis &window, Value image, int64_t axis,
                                        Emitter &e) {
  if (auto fixed = window.samePadding(shapeOf(image)[axis]))
    return {e.integer(fixed->first), e.integer(fixed->second)};
  Term beyondLastStep = apply<tf::FloorModOp>(e.size(image, axis) - 1.0, e.integer(window.stride));
  Term total = apply<tf::MaximumOp>(e.integer(window.reach().value() - 1) - beyondLastStep, 0.0);
  Term before = apply<tf::FloorDivOp>(total, 2.0);
  return {before, total - before};
}

static Outcome padExplicitly(TableOp op, Emitter &e) {
  Value image = op.getOperand(0);
  std::optional<std::array<WindowAxis, 2>> windows = findWindows(op);
  if (!windows || op.get<StringRef>("padding") != "SAME" || !hasRank(image, 4))
    return {};
  auto [height, width] = *windows;
  bool isPointwise = height.size == 1 && width.size == 1; // which is never padded
  if (isPointwise ||
      (!mayLeaveUnread(height, shapeOf(image)[1]) && !mayLeaveUnread(width, shapeOf(image)[2])))
    return {};
  auto [top, bottom] = samePadding(height, image, 1, e);
  auto [left, right] = samePadding(width, image, 2, e);
  Value none = e.integer(0);
  Term pads = e.reshape(e.vector({none, none, top, bottom, left, right, none, none}), Ints{4, 2});
  Value padded = findUniform(pads) == 0 ? image : e.make<tf::PadOp>({image, pads});
  return e.remake(op, {padded, op.getOperand(1), op.getOperand(2)},
                  {{"padding", StringRef("VALID")}});
}

void addWindowGuards(Guards &guards) { guards.add<Conv2DOp, DepthwiseConv2DOp>(padExplicitly); }

} // namespace skerry::optimize
