// Shape rules for the `tf.Xla*` ops, which wrap XLA's own operations.
#include "formats/wire.h"
#include "shapes/rules.h"

namespace skerry::shapes {

using namespace tf;

namespace {

/// The integers of a serialized protobuf message, by field. XLA's "dimension numbers" are such.
class Numbers {
public:
  static Expected<Numbers> parse(StringRef message) {
    Numbers numbers;
    while (!message.empty()) {
      uint64_t tag = SKERRY_TRY(take(message)), value = SKERRY_TRY(take(message));
      Ints &field = numbers.fields[tag >> 3];
      if (tag % 8 == 0) {
        field.push_back(static_cast<int64_t>(value));
        continue;
      }
      for (StringRef packed = message.take_front(value); !packed.empty();)
        field.push_back(static_cast<int64_t>(SKERRY_TRY(take(packed))));
      message = message.substr(value);
    }
    return numbers;
  }

  Ints list(int field) const { return fields.lookup(field); }
  int64_t number(int field) const { return list(field).empty() ? 0 : list(field).back(); }

private:
  static Expected<uint64_t> take(StringRef &bytes) {
    if (std::optional<uint64_t> value = formats::takeVarint(bytes))
      return *value;
    return fail("its dimension numbers are malformed");
  }

  DenseMap<uint64_t, Ints> fields;
};

} // namespace

/// The sizes that sliding `window` over `input` gives. The operands have an entry for each axis, or
/// two for `padding`.
static Expected<Dims> slide(ArrayRef<Dim> input, ArrayRef<Dim> window, Value strides, Value padding,
                            Value inputDilations, Value windowDilations, Operands &in) {
  std::optional<Ints> steps = in.ints(strides), pads = in.ints(padding),
                      gaps = in.ints(inputDilations), taps = in.ints(windowDilations);
  if (!steps || !pads || !gaps || !taps)
    return unknownDims(std::ssize(input));
  if (!llvm::all_equal({input.size(), window.size(), steps->size(), pads->size() / 2, gaps->size(),
                        taps->size()}))
    return fail("its window does not have one entry for each axis");
  Dims output;
  for (auto [axis, size] : llvm::enumerate(input)) {
    if (std::min({(*steps)[axis], (*gaps)[axis], (*taps)[axis]}) < 1)
      return fail("its strides and dilations must be positive");
    Dim padded = (size == 0 ? size : (size - 1) * (*gaps)[axis] + 1) + (*pads)[2 * axis] +
                 (*pads)[2 * axis + 1];
    Dim room = padded - ((window[axis] - 1) * (*taps)[axis] + 1);
    output.push_back(room.isStatic() && room.value() < 0 ? 0 : room / (*steps)[axis] + 1);
  }
  return output;
}

/// The axes in the order batch or output, feature, spatial; an error unless they are all of `rank`.
static Expected<Ints> findAxes(const Numbers &numbers, std::array<int, 3> fields, int64_t rank) {
  Ints axes = {numbers.number(fields[0]), numbers.number(fields[1])};
  axes.append(numbers.list(fields[2]));
  if (!std::ranges::is_permutation(axes, axesBetween(0, rank)))
    return fail("the ranks do not fit its dimension numbers");
  return axes;
}

static Inferred convolution(XlaConvV2Op op, Operands &in) {
  constexpr std::array kInputFields = {7, 8, 11}, kKernelFields = {4, 3, 6},
                       kOutputFields = {9, 10, 12};
  Numbers numbers = SKERRY_TRY(Numbers::parse(op.getDimensionNumbers()));
  int64_t rank = in.rank(op.getLhs());
  if (in.rank(op.getRhs()) != rank)
    return mismatch();
  Dims input(permuted(in.shape(op.getLhs()), SKERRY_TRY(findAxes(numbers, kInputFields, rank))));
  Dims kernel(permuted(in.shape(op.getRhs()), SKERRY_TRY(findAxes(numbers, kKernelFields, rank))));
  if (std::optional<int64_t> groups = in.integer(op.getFeatureGroupCount());
      groups && (*groups < 1 || input[1].contradicts(kernel[1] * *groups) ||
                 kernel[0].contradicts(kernel[0] / *groups * *groups)))
    return fail("the features do not divide into {0} groups", *groups);

  Dims spatial = SKERRY_TRY(slide(ArrayRef(input).drop_front(2), ArrayRef(kernel).drop_front(2),
                                  op.getWindowStrides(), op.getPadding(), op.getLhsDilation(),
                                  op.getRhsDilation(), in));
  Ints axes = SKERRY_TRY(findAxes(numbers, kOutputFields, rank));
  Dims output(rank);
  for (auto [axis, size] :
       llvm::zip(axes, join({input[0] / op.getBatchGroupCount(), kernel[0], spatial})))
    output[axis] = size;
  return output;
}

static Inferred reduceWindow(XlaReduceWindowOp op, Operands &in) {
  const Dims &input = in.shape(op.getInput());
  return SKERRY_TRY(slide(
      input, in.elements(op.getWindowDimensions()).value_or(unknownDims(std::ssize(input))),
      op.getWindowStrides(), op.getPadding(), op.getBaseDilations(), op.getWindowDilations(), in));
}

static Inferred reduce(TableOp op, Operands &in) {
  if (op->getNumOperands() == 0)
    return {};
  Dims shape = in.shape(op.getOperand(0));
  for (Ints axes = SKERRY_TRY(checkAxes(op.get<Ints>("dimensions_to_reduce"), std::ssize(shape)));
       int64_t axis : llvm::reverse(axes))
    shape.erase(shape.begin() + axis);
  return shape;
}

static Inferred gather(XlaGatherOp op, Operands &in) {
  constexpr int kOffsetAxes = 1, kCollapsedAxes = 2, kIndexVectorAxis = 4, kBatchingAxes = 5;
  Numbers numbers = SKERRY_TRY(Numbers::parse(op.getDimensionNumbers()));
  std::optional<Dims> sizes = in.elements(op.getSliceSizes());
  if (!sizes)
    return {};
  Dims slice, batch = in.shape(op.getStartIndices());
  Ints dropped = numbers.list(kCollapsedAxes), offsets = numbers.list(kOffsetAxes);
  dropped.append(numbers.list(kBatchingAxes));
  for (auto [axis, size] : llvm::enumerate(*sizes))
    if (!llvm::is_contained(dropped, static_cast<int64_t>(axis)))
      slice.push_back(size);
  if (int64_t axis = numbers.number(kIndexVectorAxis); axis >= 0 && axis < std::ssize(batch))
    batch.erase(batch.begin() + axis);
  if (offsets.size() != slice.size())
    return mismatch();
  for (auto [axis, size] : llvm::zip(offsets, slice))
    batch.insert(batch.begin() + SKERRY_TRY(checkAxis(axis, std::ssize(batch) + 1)), size);
  return batch;
}

static Inferred setDynamicSize(XlaSetDynamicDimensionSizeOp op, Operands &in) {
  Dims shape = in.shape(op.getInput());
  std::optional<int64_t> axis = in.integer(op.getDimIndex());
  if (!axis)
    return unknownDims(std::ssize(shape));
  shape[SKERRY_TRY(checkAxis(*axis, std::ssize(shape)))] = Dim();
  return shape;
}

void addXlaRules(Rules &rules) {
  rules.add(convolution);
  rules.add(reduceWindow);
  rules.add<XlaReduceOp, XlaVariadicReduceV2Op>(reduce);
  rules.add(gather);
  rules.add(setDynamicSize);
  rules.anyRank.add<XlaSelectAndScatterOp, XlaShardingOp, XlaVariadicSortOp>(
      [](TableOp, Operands &in) { return in.all().front()->shape; });
}

} // namespace skerry::shapes
