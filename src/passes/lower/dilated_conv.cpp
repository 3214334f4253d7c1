#include "passes/lower/lowering.h"
#include "passes/lower/passes.h"

namespace skerry::lower {

#define GEN_PASS_DEF_IDENTIFYDILATEDCONV
#include "passes/lower/passes.h.inc"

namespace {

using namespace tf;

/// The op that defines `value` if it is a plain, unstrided VALID convolution with no other use.
TableOp findPlainConvolution(Value value) {
  auto op = findSoleProducer<TableOp>(value);
  if (!op || !isa<Conv2DOp, DepthwiseConv2dNativeOp>(op.getOperation()))
    return {};
  Ints ones(4, 1);
  bool isPlain = op.get<StringRef>("padding") == "VALID" &&
                 op.get<StringRef>("data_format") == "NHWC" && op.get<Ints>("strides") == ones &&
                 op.get<Ints>("dilations") == ones;
  return isPlain ? op : TableOp();
}

/// The spatial axis that `expand` adds and `squeeze` removes, to run a 1-D convolution as a 2-D
/// one.
std::optional<int64_t> findUnitAxis(ExpandDimsOp expand, SqueezeOp squeeze) {
  std::optional<int64_t> added = expand ? findInt(expand.getDim()) : std::nullopt;
  int64_t axis = fromFront(added.value_or(0), 4);
  bool isUndone = fromFront(squeeze.getSqueezeDims(), 4) == Ints{axis};
  return isUndone && (axis == 1 || axis == 2) ? std::optional(axis) : std::nullopt;
}

/// Before its crops, the result is the dilated VALID convolution of the padded input. Cropping that
/// is the same as padding less.
Outcome dilate(BatchToSpaceNDOp toSpace, Emitter &e) {
  auto squeeze = findSoleProducer<SqueezeOp>(toSpace.getInput());
  TableOp convolution = findPlainConvolution(squeeze ? squeeze.getInput() : toSpace.getInput());
  if (!convolution)
    return {};
  auto expand = findSoleProducer<ExpandDimsOp>(convolution.getOperand(0));
  std::optional<int64_t> unitAxis = squeeze ? findUnitAxis(expand, squeeze) : std::nullopt;
  auto toBatch =
      (unitAxis ? expand.getInput() : convolution.getOperand(0)).getDefiningOp<SpaceToBatchNDOp>();
  if (!toBatch || (squeeze && !unitAxis))
    return {};

  std::optional<Ints> block = findInts(toBatch.getBlockShape());
  std::optional<Ints> pads = findInts(toBatch.getPaddings()), crops = findInts(toSpace.getCrops());
  if (!block || !pads || !crops || block != findInts(toSpace.getBlockShape()) ||
      block->size() != (unitAxis ? 1 : 2) || pads->size() != crops->size())
    return {};
  Ints paddings = {0, 0}, dilations = {1};
  for (auto [pad, crop] : llvm::zip(*pads, *crops))
    paddings.push_back(pad - crop);
  paddings.append({0, 0});
  if (*llvm::min_element(paddings) < 0)
    return {};
  dilations.append(*block);
  dilations.push_back(1);

  Value input = toBatch.getInput();
  if (unitAxis) {
    input = e.expandDims(input, *unitAxis);
    paddings.insert(paddings.begin() + 2 * *unitAxis, 2, 0);
    dilations.insert(dilations.begin() + *unitAxis, 1);
  }
  input = e.make<PadOp>({input, e.paddings(paddings)});
  Value result =
      e.remake(convolution, {input, convolution.getOperand(1)}, {{"dilations", dilations}});
  return unitAxis ? e.squeeze(result, *unitAxis) : result;
}

struct IdentifyDilatedConv : impl::IdentifyDilatedConvBase<IdentifyDilatedConv> {
  using Base::Base;

  void runOnOperation() override {
    Rules rules;
    rules.add(dilate);
    if (failed(rules.applyTo(getOperation())))
      signalPassFailure();
  }
};

} // namespace
} // namespace skerry::lower
