// TFLite's windowed ops are channels-last and know only SAME and VALID padding.
#include "backends/tflite/legalize/lowering.h"

namespace skerry::legalize {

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
    operands[0] =
        e.make<PadV2Op>({operands[0], paddings,
                         e.number(std::numeric_limits<float>::lowest(), dtypeOf(operands[0]))});
  else
    operands[0] = e.make<PadOp>({operands[0], paddings});
  return e.remake(op, operands, {{"padding", StringRef("VALID")}, {"explicit_paddings", Ints()}});
}

void addWindowRules(Lowerings &rules) {
  rules.decompose.add(completeSizes);
  rules.decompose
      .add<Conv2DOp, DepthwiseConv2dNativeOp, Conv2DBackpropInputOp, Conv3DOp,
           Conv3DBackpropInputV2Op, MaxPool3DOp, AvgPool3DOp, SpaceToDepthOp, DepthToSpaceOp>(
          toChannelsLast);
  rules.decompose.add<Conv2DOp, DepthwiseConv2dNativeOp, MaxPoolOp>(padFirst);
}

} // namespace skerry::legalize
