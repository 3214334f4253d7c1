#include "passes/lite/optimizations.h"
#include "shapes/window.h"

namespace skerry::lite {

using namespace tfl;

/// A VALID convolution of an input that was padded just as SAME would pad it is a SAME one. That
/// does not hold for pools, which leave their own padding out of the maximum or the average.
static Outcome fuseSamePadding(TableOp op, Emitter &e) {
  auto pad = op.getOperand(0).getDefiningOp<PadOp>();
  std::optional<Ints> pads =
      pad && isRanked(pad.getInput()) ? findInts(pad.getPadding()) : std::nullopt;
  ArrayRef<int64_t> filter = shapeOf(op.getOperand(1));
  if (!pads || op.get<StringRef>("padding") != "VALID" || rankOf(pad.getInput()) != 4 ||
      filter.size() != 4)
    return {};
  WindowAxis axes[] = {
      {filter[1], op.get<int64_t>("stride_h"), op.get<int64_t>("dilation_h_factor")},
      {filter[2], op.get<int64_t>("stride_w"), op.get<int64_t>("dilation_w_factor")}};
  Ints same = {0, 0};
  for (auto [axis, size] : llvm::zip(axes, shapeOf(pad.getInput()).drop_front())) {
    auto amounts = axis.stride > 0 ? axis.samePadding(size) : std::nullopt;
    if (!amounts)
      return {};
    same.append({amounts->first, amounts->second});
  }
  same.append({0, 0});
  if (*pads != same)
    return {};
  return e.remake(op, {pad.getInput(), op.getOperand(1), op.getOperand(2)},
                  {{"padding", StringRef("SAME")}});
}

static Outcome dropEmptyPadding(TableOp op, Emitter &) {
  return findUniform(op.getOperand(1)) == 0 ? op.getOperand(0) : Outcome();
}

void addPaddingRules(Rules &rules) {
  rules.add<Conv2DOp, DepthwiseConv2DOp>(fuseSamePadding);
  rules.add<PadOp, Padv2Op, MirrorPadOp>(dropEmptyPadding);
}

} // namespace skerry::lite
