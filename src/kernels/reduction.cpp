#include "kernels/reduction.h"

#include "kernels/arithmetic.h"
#include "kernels/weights.h"

#include <numeric>

namespace skerry::kernels {

template <typename T>
static T reduceRun(Reduction function, ArrayRef<T> run) {
  // Doubles keep a long sum of floats as exact as TensorFlow's pairwise one.
  using Total = std::conditional_t<std::is_integral_v<T>, T, double>;
  auto fold = [&](Total (*combine)(Total, Total)) {
    return std::accumulate(run.begin() + 1, run.end(), Total{run.front()}, combine);
  };
  switch (function) {
  case Reduction::Sum:
    return fold(add);
  case Reduction::Mean:
    return fold(add) / static_cast<Total>(run.size());
  case Reduction::Product:
    return fold(multiply);
  case Reduction::Maximum:
    return fold(maximum);
  case Reduction::Minimum:
    return fold(minimum);
  }
  llvm_unreachable("all reductions are handled");
}

std::optional<Tensor> reduce(Reduction function, const Tensor &input, ArrayRef<int64_t> axes) {
  Ints order = axesBetween(0, input.rank());
  llvm::erase_if(order, [&](int64_t axis) { return llvm::is_contained(axes, axis); });
  Shape shape = permuted(input.shape(), order);
  int64_t length = elementCount(permuted(input.shape(), axes));
  llvm::append_range(order, axes);
  if (length == 0)
    return std::nullopt;
  return withArithmeticType(input.dtype(), [&]<typename T>(T) {
    Tensor runs = transpose(cast(input, dtypeOf<T>()), order);
    ArrayRef<T> values = runs.values<T>();
    auto element = [&](int64_t i) { return reduceRun(function, values.slice(i * length, length)); };
    return cast(Tensor::generate<T>(shape, element), input.dtype());
  });
}

} // namespace skerry::kernels
