#include "kernels/matmul.h"

#include "kernels/arithmetic.h"
#include "kernels/broadcast.h"
#include "kernels/gemm.h"
#include "kernels/parallel.h"

namespace skerry::kernels {

namespace {

/// The sizes of a product of stacks, and which two matrices make each of its results.
struct Stacks {
  Stacks(const Tensor &left, const Tensor &right, bool isRightTransposed)
      : rows(left.shape().end()[-2]), depth(left.shape().back()),
        columns(right.shape().end()[isRightTransposed ? -2 : -1]) {
    Broadcast batch(left.shape().drop_back(2), right.shape().drop_back(2));
    shape = batch.shape;
    shape.append({rows, columns});
    offsets.resize(elementCount(shape) ? elementCount(batch.shape) : 0);
    if (offsets.empty())
      return;
    batch.forEachRun(1, [&](const Broadcast::Run &run) {
      for (int64_t i = 0; i < run.count; ++i)
        offsets[run.result + i] = {(run.left + i * run.leftStep) * rows * depth,
                                   (run.right + i * run.rightStep) * depth * columns};
    });
  }

  int64_t rows, depth, columns;
  Shape shape;
  std::vector<std::pair<int64_t, int64_t>> offsets;
};

/// Neumaier's summation, which carries along what each addition rounds away.
template <typename T>
T dotExactly(const T *left, const T *right, int64_t rightStep, int64_t count) {
  T sum = 0, lost = 0;
  for (int64_t k = 0; k < count; ++k) {
    T term = multiply(left[k], right[k * rightStep]), next = add(sum, term);
    if constexpr (std::is_floating_point_v<T>)
      if (std::isfinite(next))
        lost += std::abs(sum) >= std::abs(term) ? (sum - next) + term : (term - next) + sum;
    sum = next;
  }
  return sum + lost;
}

} // namespace

Tensor matmul(const Tensor &left, const Tensor &right, bool isRightTransposed,
              const Epilogue &epilogue) {
  Stacks stacks(left, right, isRightTransposed);
  Gemm gemm{.count = std::ssize(stacks.offsets),
            .rows = stacks.rows,
            .depth = stacks.depth,
            .columns = stacks.columns,
            .leftStride = stacks.depth,
            .rightStride = right.shape().back(),
            .resultStride = stacks.columns,
            .isRightTransposed = isRightTransposed,
            .bounds = epilogue.bounds};
  if (right.rank() == 2) // a stack times one matrix is one tall product
    gemm.rows *= std::exchange(gemm.count, 1);
  const float *x = left.values<float>().begin(), *y = right.values<float>().begin();
  const float *bias = epilogue.bias.empty() ? nullptr : epilogue.bias.begin();
  return Tensor::create(DType::F32, stacks.shape, [&](char *bytes) {
    gemm.run([&](int64_t i) -> Gemm::Matrices {
      return {x + stacks.offsets[i].first, y + stacks.offsets[i].second, bias,
              reinterpret_cast<float *>(bytes) + i * stacks.rows * stacks.columns};
    });
  });
}

std::optional<Tensor> matmulExactly(const Tensor &left, const Tensor &right,
                                    bool isRightTransposed) {
  Stacks stacks(left, right, isRightTransposed);
  return withArithmeticType(left.dtype(), [&]<typename T>(T) {
    Tensor wideLeft = cast(left, dtypeOf<T>()), wideRight = cast(right, dtypeOf<T>());
    const T *x = wideLeft.values<T>().begin(), *y = wideRight.values<T>().begin();
    auto element = [&](int64_t i) {
      int64_t column = i % stacks.columns, row = i / stacks.columns % stacks.rows;
      auto [leftOffset, rightOffset] = stacks.offsets[i / stacks.columns / stacks.rows];
      return dotExactly(x + leftOffset + row * stacks.depth,
                        y + rightOffset + column * (isRightTransposed ? stacks.depth : 1),
                        isRightTransposed ? 1 : stacks.columns, stacks.depth);
    };
    return cast(generateInParallel<T>(stacks.shape, 4 * stacks.depth, element), left.dtype());
  });
}

} // namespace skerry::kernels
