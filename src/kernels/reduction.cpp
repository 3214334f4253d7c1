#include "kernels/reduction.h"

#include "kernels/arithmetic.h"
#include "kernels/parallel.h"
#include "kernels/weights.h"

#include <numeric>

namespace skerry::kernels {

namespace {

/// Calls `compute` with a zero of the type to compute in, and the function that combines two
/// values.
template <typename Compute>
std::optional<Tensor> withCombiner(Reduction function, DType dtype, Compute compute) {
  return withArithmeticType(dtype, [&](auto zero) {
    switch (function) {
    case Reduction::Product:
      return cast(compute(zero, [](auto x, auto y) { return multiply(x, y); }), dtype);
    case Reduction::Maximum:
      return cast(compute(zero, [](auto x, auto y) { return maximum(x, y); }), dtype);
    case Reduction::Minimum:
      return cast(compute(zero, [](auto x, auto y) { return minimum(x, y); }), dtype);
    default:
      return cast(compute(zero, [](auto x, auto y) { return add(x, y); }), dtype);
    }
  });
}

/// Reduces the middle axis of `blocks`, which has three and is not empty.
template <typename T, typename Combine>
Tensor reduceMiddle(const Tensor &blocks, bool averages, Combine combine) {
  // Doubles keep a long sum of floats as exact as TensorFlow's pairwise one.
  using Total = std::conditional_t<std::is_integral_v<T>, T, double>;
  int64_t outer = blocks.shape()[0], length = blocks.shape()[1], inner = blocks.shape()[2];
  const T *values = blocks.values<T>().begin();
  return generateRows<T>({outer, inner}, outer, 2 * length, [&](int64_t block, T *target) {
    const T *source = values + block * length * inner;
    SmallVector<Total, 1> totals(source, source + inner);
    if (inner == 1)
      totals[0] = std::accumulate(source + 1, source + length, totals[0],
                                  [&](Total total, Total value) { return combine(total, value); });
    else
      for (int64_t step = 1; step < length; ++step)
        for (int64_t i = 0; i < inner; ++i)
          totals[i] = combine(totals[i], Total{source[step * inner + i]});
    for (int64_t i = 0; i < inner; ++i)
      target[i] = static_cast<T>(averages ? totals[i] / static_cast<Total>(length) : totals[i]);
  });
}

} // namespace

Tensor identityOf(Reduction function, DType dtype) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  double identity = function == Reduction::Maximum   ? (dtype == DType::Bool ? 0 : -kInfinity)
                    : function == Reduction::Minimum ? kInfinity
                    : function == Reduction::Mean    ? std::numeric_limits<double>::quiet_NaN()
                                                     : function == Reduction::Product;
  return castSaturating(Tensor::scalar(identity), dtype);
}

std::optional<Tensor> reduce(Reduction function, const Tensor &input, ArrayRef<int64_t> axes) {
  Ints order = axesBetween(0, input.rank());
  llvm::erase_if(order, [&](int64_t axis) { return llvm::is_contained(axes, axis); });
  Shape shape = permuted(input.shape(), order);
  if (input.count() == 0 && isCastable(input.dtype()))
    return Tensor::filled(shape, identityOf(function, input.dtype()));

  // The axes gather where the last of them is, which moves nothing if they are neighbours.
  int64_t after = axes.empty() ? 0 : input.rank() - 1 - *llvm::max_element(axes);
  order.insert(order.end() - after, axes.begin(), axes.end());
  Shape blocks = {elementCount(ArrayRef(shape).drop_back(after)),
                  elementCount(permuted(input.shape(), axes)),
                  elementCount(input.shape().take_back(after))};
  return withCombiner(function, input.dtype(), [&]<typename T>(T, auto combine) {
    Tensor gathered = transpose(cast(input, dtypeOf<T>()), order).reshaped(blocks);
    return reduceMiddle<T>(gathered, function == Reduction::Mean, combine).reshaped(shape);
  });
}

std::optional<Tensor> accumulate(Reduction function, const Tensor &input, int64_t axis,
                                 bool isExclusive) {
  int64_t inner = elementCount(input.shape().drop_front(axis + 1));
  int64_t size = input.shape()[axis] * inner, outer = elementCount(input.shape().take_front(axis));
  return withCombiner(function, input.dtype(), [&]<typename T>(T, auto combine) {
    Tensor wide = cast(input, dtypeOf<T>());
    const T *values = wide.values<T>().begin();
    return generateRows<T>(input.shape(), outer, 1, [&](int64_t block, T *target) {
      const T *source = values + block * size;
      for (int64_t i = 0; i < inner; ++i)
        target[i] = isExclusive ? T(function == Reduction::Product) : source[i];
      for (int64_t i = inner; i < size; ++i)
        target[i] = combine(target[i - inner], source[isExclusive ? i - inner : i]);
    });
  });
}

std::optional<Tensor> reduceInto(Reduction function, const Tensor &target, ArrayRef<int64_t> rows,
                                 const Tensor &updates) {
  int64_t length = target.shape().back();
  return withCombiner(function, target.dtype(), [&]<typename T>(T, auto combine) {
    Tensor before = cast(target, dtypeOf<T>()), wide = cast(updates, dtypeOf<T>());
    return Tensor::create(dtypeOf<T>(), target.shape(), [&](char *bytes) {
      llvm::copy(before.bytes(), bytes);
      const T *source = wide.values<T>().begin();
      for (auto [index, row] : llvm::enumerate(rows)) {
        if (row < 0)
          continue;
        T *first = reinterpret_cast<T *>(bytes) + row * length;
        std::transform(first, first + length, source + index * length, first, combine);
      }
    });
  });
}

} // namespace skerry::kernels
