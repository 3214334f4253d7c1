// Brings convolutions and pools into their plain form: channels last, and SAME or VALID padding.
// Transposed and 3-D convolutions also lose their groups, and transposed ones their dilations.
#include "decompose/families.h"
#include "decompose/primitives/primitives.h"

namespace skerry::decompose {

using namespace tf;

static unsigned imageOperandOf(TableOp op) {
  return isa<Conv2DBackpropInputOp, Conv3DBackpropInputV2Op>(op.getOperation()) ? 2 : 0;
}

/// The op may be told only the height and the width of its result.
static Outcome completeSizes(Conv2DBackpropInputOp op, Emitter &e) {
  if (findShape(op.getInputSizes()) != Shape{2})
    return {};
  SmallVector<Value> sizes = {e.vector(e.size(op.getOutBackprop(), 0)), op.getInputSizes()};
  sizes.insert(op.getDataFormat() == "NCHW" ? sizes.begin() + 1 : sizes.end(),
               e.vector(e.size(op.getFilter(), 2)));
  return e.remake(op, {e.concat(sizes, 0), op.getFilter(), op.getOutBackprop()});
}

static Outcome toChannelsLast(TableOp op, Emitter &e) {
  auto layout = op.get<StringRef>("data_format");
  if (!layout.starts_with("NC"))
    return {};
  int64_t rank = std::ssize(layout);
  Ints toLast = axesBetween(0, rank), toFirst = toLast;
  std::rotate(toLast.begin() + 1, toLast.begin() + 2, toLast.end());
  std::rotate(toFirst.begin() + 1, toFirst.end() - 1, toFirst.end());

  SmallVector<Attr> attrs = {{"data_format", StringRef(rank == 4 ? "NHWC" : "NDHWC")}};
  for (StringRef name : {"strides", "dilations", "ksize", "explicit_paddings"}) {
    if (auto list = op.get<Ints>(name); !list.empty()) {
      int64_t *channels = list.begin() + std::ssize(list) / rank; // paddings come in pairs
      std::rotate(channels, channels + std::ssize(list) / rank, list.end());
      attrs.push_back({name, list});
    }
  }
  SmallVector<Value> operands(op->getOperands());
  unsigned image = imageOperandOf(op);
  operands[image] = e.transpose(operands[image], toLast);
  if (image != 0)
    operands[0] = e.gather(operands[0], e.integers(toLast));
  return e.transpose(e.remake(op, operands, attrs), toFirst);
}

static Outcome padFirst(TableOp op, Emitter &e) {
  if (op.get<StringRef>("padding") != "EXPLICIT")
    return {};
  SmallVector<Value> operands(op->getOperands());
  Value paddings = e.paddings(op.get<Ints>("explicit_paddings"));
  if (isa<MaxPoolOp>(op.getOperation()))
    operands[0] = e.make<PadV2Op>({operands[0], paddings, lowestOf(dtypeOf(operands[0]), e)});
  else
    operands[0] = e.make<PadOp>({operands[0], paddings});
  return e.remake(op, operands, {{"padding", StringRef("VALID")}, {"explicit_paddings", Ints()}});
}

/// A box's maximum or average is that of its planes' maxima or averages.
template <typename Pool2D>
static Outcome pool3D(TableOp op, Emitter &e) {
  auto size = op.get<Ints>("ksize"), strides = op.get<Ints>("strides");
  auto pool = [&](Value planes, int64_t first, int64_t second) {
    return e.make<Pool2D>(planes, {{"ksize", permuted(size, {0, first, second, 4})},
                                   {"strides", permuted(strides, {0, first, second, 4})},
                                   {"padding", op.get<StringRef>("padding")}});
  };
  Value input = op.getOperand(0);
  SmallVector<Value> sizes = e.sizes(input);
  Term planes = pool(e.reshape(input, {e.size(input, {0, 1}), sizes[2], sizes[3], sizes[4]}), 2, 3);
  Term boxes =
      pool(e.reshape(planes, {sizes[0], sizes[1], e.size(planes, {1, 2}), sizes[4]}), 1, 0);
  return e.reshape(boxes,
                   {sizes[0], e.size(boxes, 1), e.size(planes, 1), e.size(planes, 2), sizes[4]});
}

static Outcome maxPoolV2(MaxPoolV2Op op, Emitter &e) {
  std::optional<Ints> size = findInts(op.getKsize()), strides = findInts(op.getStrides());
  if (!size || !strides)
    return fail("its window is not constant");
  return e.become<MaxPoolOp>(op.getInput(), {{"ksize", *size}, {"strides", *strides}});
}

bool isDilated(TableOp convolution) {
  return llvm::any_of(convolution.get<Ints>("dilations"),
                      [](int64_t dilation) { return dilation != 1; });
}

Outcome splitGroups(TableOp op, Emitter &e) {
  bool isTransposed = op->getNumOperands() == 3;
  Value filter = op.getOperand(1), input = op.getOperand(isTransposed ? 2 : 0);
  int64_t last = rankOf(filter) - 1, perGroup = shapeOf(filter)[last - 1];
  int64_t channels = shapeOf(isTransposed ? op.getResult() : input).back();
  if (channels == kDynamicDim || perGroup < 1 || channels == perGroup)
    return {};
  auto part = [&](Value whole, int64_t group) {
    Term size = apply<FloorDivOp>(e.size(whole, last), e.integer(channels / perGroup));
    return e.gather(whole, e.range(size) + size * e.integer(group), last);
  };
  SmallVector<Value> results;
  for (int64_t group = 0; group < channels / perGroup; ++group) {
    SmallVector<Value> operands = {part(input, group), part(filter, group)};
    if (isTransposed)
      operands = {
          e.concat(
              {e.slice(e.cast(op.getOperand(0), DType::I32), 0, 0, last), e.integers(perGroup)}, 0),
          operands[1], operands[0]};
    results.push_back(e.remake(op, operands));
  }
  return e.concat(results, last);
}

/// A dilated filter is a larger one with zeros between its taps.
static Outcome spreadFilter(TableOp op, Emitter &e) {
  auto dilations = op.get<Ints>("dilations");
  Value filter = op.getOperand(1);
  if (!isDilated(op))
    return {};
  if (!isStatic(shapeOf(filter)))
    return fail("its filter's shape is not static");
  for (int64_t axis = 0; axis < rankOf(filter) - 2; ++axis) {
    int64_t taps = shapeOf(filter)[axis], dilation = dilations[axis + 1];
    Ints pads(2 * rankOf(filter), 0), places = axesBetween(0, (taps - 1) * dilation + 1);
    pads[2 * axis + 1] = 1;
    for (int64_t &place : places)
      place = place % dilation ? taps : place / dilation;
    filter = e.gather(e.make<PadOp>({filter, e.paddings(pads)}), e.integers(places), axis);
  }
  return e.remake(op, {op.getOperand(0), filter, op.getOperand(2)},
                  {{"dilations", Ints(dilations.size(), 1)}});
}

/// What was padding to the convolution is cut from its transpose.
static Outcome cropAfterwards(Conv2DBackpropInputOp op, Emitter &e) {
  if (op.getPadding() != "EXPLICIT")
    return {};
  Term pads = e.paddings(op.getExplicitPaddings()), before = e.gather(pads, e.integer(0), 1);
  Term larger = e.term(op.getInputSizes()) + e.make<SumOp>({pads, e.integer(1)});
  Term whole = e.remake(op, {larger, op.getFilter(), op.getOutBackprop()},
                        {{"padding", StringRef("VALID")}, {"explicit_paddings", Ints()}});
  return e.make<SliceOp>({whole, before, op.getInputSizes()});
}

void addConvolutionDecompositions(Rules &rules) {
  rules.add(completeSizes);
  rules.add<Conv2DOp, DepthwiseConv2dNativeOp, Conv2DBackpropInputOp, Conv3DOp,
            Conv3DBackpropInputV2Op, MaxPool3DOp, AvgPool3DOp, SpaceToDepthOp, DepthToSpaceOp>(
      toChannelsLast);
  rules.add<Conv2DOp, DepthwiseConv2dNativeOp, MaxPoolOp>(padFirst);
  rules.add<Conv2DBackpropInputOp, Conv3DBackpropInputV2Op>(spreadFilter);
  rules.add(cropAfterwards);
  rules.add<Conv3DOp, Conv2DBackpropInputOp, Conv3DBackpropInputV2Op>(splitGroups);
  rules.add<MaxPool3DOp>(pool3D<MaxPoolOp>);
  rules.add<AvgPool3DOp>(pool3D<AvgPoolOp>);
  rules.anyRank.add(maxPoolV2);
}

} // namespace skerry::decompose
