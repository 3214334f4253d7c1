// Fuses a PAD into the convolution that follows it, and merges consecutive PADs.
#include "backends/tflite/optimize/optimizations.h"
#include "shapes/window.h"

namespace skerry::optimize {

using namespace tfl;

/// A VALID convolution of an input that was padded just as SAME would pad it is a SAME one. That
/// does not hold for pools, which leave their own padding out of the maximum or the average.
static Outcome fuseSamePadding(TableOp op, Emitter &e) {
  auto pad = op.getOperand(0).getDefiningOp<PadOp>();
  std::optional<Ints> pads =
      pad && isRanked(pad.getInput()) ? findInts(pad.getPadding()) : std::nullopt;
  bool is3D = isa<Conv3DOp>(op.getOperation());
  StringRef axisNames = is3D ? "dhw" : "hw";
  int64_t rank = std::ssize(axisNames) + 2;
  if (!pads || op.get<StringRef>("padding") != "VALID" || rankOf(pad.getInput()) != rank ||
      rankOf(op.getOperand(1)) != rank)
    return {};
  Ints same = {0, 0};
  for (auto [name, window, size] :
       llvm::zip(axisNames, shapeOf(op.getOperand(1)).drop_front(is3D ? 0 : 1),
                 shapeOf(pad.getInput()).drop_front())) {
    WindowAxis axis{window, op.get<int64_t>(formatted("stride_{0}", name)),
                    op.get<int64_t>(formatted("dilation_{0}_factor", name))};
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

static Outcome mergePaddings(PadOp op, Emitter &e) {
  auto previous = findSoleProducer<PadOp>(op.getInput());
  std::optional<Ints> first = previous ? findInts(previous.getPadding()) : std::nullopt;
  std::optional<Ints> second = first ? findInts(op.getPadding()) : std::nullopt;
  if (!first || !second || first->size() != second->size() || first->size() % 2 != 0)
    return {};
  for (auto [sum, amount] : llvm::zip(*first, *second)) {
    if (!llvm::isUInt<31>(sum) || !llvm::isUInt<31>(amount))
      return {};
    sum += amount;
  }
  return e.become<PadOp>({previous.getInput(), e.paddings(*first)});
}

void addPaddingRules(Rules &rules) {
  rules.add<Conv2DOp, Conv3DOp, DepthwiseConv2DOp>(fuseSamePadding);
  rules.add(mergePaddings);
}

} // namespace skerry::optimize
