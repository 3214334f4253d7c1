#include "backends/tflite/optimize/split_filter.h"

#include "analysis/arithmetic_count.h"
#include "backends/tflite/optimize/part.h"
#include "backends/tflite/optimize/sliding.h"
#include "kernels/weights.h"
#include "targets/target.h"

namespace skerry::optimize {

using namespace tfl;

namespace {

/// How a filter is cut: into its rows, or else along a signal that has only one.
struct Segments {
  static std::optional<Segments> of(const Sliding &sliding, int64_t mostCount) {
    int64_t rows = sliding.height.size.value(), columns = sliding.width.size.value();
    if (rows > 1 && rows <= mostCount && sliding.height.stride == 1)
      return Segments{rows, columns, /*areRows=*/true};
    if (rows > 1 || shapeOf(sliding.input)[1] > 1 || sliding.width.stride > 1)
      return std::nullopt;
    int64_t count = std::max<int64_t>(mostCount / 4, 1);
    while (columns % count != 0)
      --count;
    return Segments{count, columns / count, /*areRows=*/false};
  }

  int64_t count, columns;
  bool areRows;
};

/// `partial` has the outputs of all segments at each position. A dilated convolution with ones
/// would add them up in one op, but XNNPACK fills its taps up with zeros, which turn a nearby
/// infinity into NaN.
Value addSegments(Conv2DOp op, Value partial, const Segments &segments, Emitter &e) {
  ArrayRef<int64_t> shape = shapeOf(op.getResult());
  auto take = [&](int64_t segment) {
    int64_t row = segments.areRows ? segment : 0;
    int64_t column = segments.areRows ? 0 : segment * segments.columns;
    return Part::of(shapeOf(partial), {{},
                                       {row, row + shape[1]},
                                       {column, column + shape[2]},
                                       {segment * shape[3], (segment + 1) * shape[3]}})
        ->takeFrom(partial, e);
  };
  Value sum = take(0);
  for (int64_t segment = 1; segment < segments.count; ++segment)
    sum = e.make<AddOp>(
        op.getResult().getType(), {sum, take(segment)},
        {{kActivation, segment + 1 == segments.count ? activationOf(op) : StringRef("NONE")}});
  return sum;
}

} // namespace

Value splitFilter(Conv2DOp op, double modelArithmetic, Emitter &e) {
  constexpr int64_t kLeastTaps = 16, kLeastSegment = 16, kMostElements = 1 << 22;
  constexpr double kLeastArithmetic = 1 << 22, kLeastShare = 1.0 / 16;
  std::optional<Sliding> sliding = Sliding::of(op);
  std::optional<Tensor> filter = sliding ? findConstant(op.getFilter()) : std::nullopt;
  std::optional<Tensor> bias = filter ? findConstant(op.getBias()) : std::nullopt;
  if (!sliding || !filter || !bias || bias->count() != filter->shape().front() ||
      sliding->isDilated())
    return nullptr;
  int64_t lanes = Target::of(op).tuning.convolutionLanes;
  int64_t outputs = filter->shape().front(), channels = filter->shape().back();
  double cost = static_cast<double>(countArithmetic(op, /*dynamicSize=*/1).value_or(0)) *
                static_cast<double>(lanes) / static_cast<double>(outputs);
  if (2 * outputs > lanes || filter->count() < kLeastTaps * outputs * channels ||
      channels != shapeOf(op.getInput()).back() ||
      cost < std::max(kLeastArithmetic, kLeastShare * modelArithmetic))
    return nullptr;
  std::optional<Segments> segments = Segments::of(*sliding, 2 * lanes / outputs);
  if (!segments || segments->count < 2 || segments->columns * channels < kLeastSegment)
    return nullptr;

  auto [count, columns, areRows] = *segments;
  Value input = sliding->padInput(e);
  Shape shape(shapeOf(input));
  shape[2] = (shape[2] - columns) / sliding->width.stride + 1;
  shape[3] = count * outputs;
  if (elementCount(ArrayRef(shape).drop_front()) > kMostElements)
    return nullptr;
  Tensor split =
      kernels::transpose(filter->reshaped({outputs, count, columns * channels}), {1, 0, 2});
  Tensor biases = Tensor::generate<float>(
      shape[3], [&](int64_t index) { return index < outputs ? bias->values<float>()[index] : 0; });
  Value partial = e.makeAll(op.getSpec(), withShape(input, shape),
                            {input, e.constant(split.reshaped({shape[3], 1, columns, channels})),
                             e.constant(biases)},
                            {{"padding", StringRef("VALID")}, {kActivation, StringRef("NONE")}}, op)
                      .front();
  return addSegments(op, partial, *segments, e);
}

} // namespace skerry::optimize
