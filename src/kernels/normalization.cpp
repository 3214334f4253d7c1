#include "kernels/normalization.h"

#include "kernels/parallel.h"

#include <cmath>

namespace skerry::kernels {

template <typename Function>
static Tensor mapRows(const Tensor &input, Function function) {
  ArrayRef<float> values = input.values<float>();
  int64_t length = input.shape().back(), rows = elementCount(input.shape().drop_back());
  return generateRows<float>(input.shape(), rows, 16, [&](int64_t row, float *target) {
    function(values.slice(row * length, length), MutableArrayRef(target, length));
  });
}

static double sumOfSquares(ArrayRef<float> values, double centre = 0) {
  double sum = 0;
  for (float value : values)
    sum += (value - centre) * (value - centre);
  return sum;
}

/// Stores `exp(beta * (x - top))` for each `x` of `row`, and returns their sum.
static double exponentiate(ArrayRef<float> row, float top, float beta,
                           MutableArrayRef<float> target) {
  double sum = 0;
  for (auto [x, y] : llvm::zip(row, target)) {
    y = std::exp(beta * (x - top));
    sum += y;
  }
  return sum;
}

Tensor softmax(const Tensor &input, float beta) {
  return mapRows(input, [&](ArrayRef<float> row, MutableArrayRef<float> target) {
    auto sum = static_cast<float>(exponentiate(row, *llvm::max_element(row), beta, target));
    for (float &y : target)
      y /= sum;
  });
}

Tensor logSoftmax(const Tensor &input) {
  return mapRows(input, [](ArrayRef<float> row, MutableArrayRef<float> target) {
    float top = *llvm::max_element(row);
    auto logSum = static_cast<float>(std::log(exponentiate(row, top, 1, target)));
    llvm::transform(row, target.begin(), [&](float x) { return x - top - logSum; });
  });
}

Tensor normalizeLength(const Tensor &input, float least) {
  return mapRows(input, [&](ArrayRef<float> row, MutableArrayRef<float> target) {
    float length = std::max(static_cast<float>(std::sqrt(sumOfSquares(row))), least);
    llvm::transform(row, target.begin(), [&](float x) { return x / length; });
  });
}

Tensor normalizeLocally(const Tensor &input, int64_t radius, float bias, float alpha, float beta) {
  return mapRows(input, [&](ArrayRef<float> row, MutableArrayRef<float> target) {
    for (int64_t i = 0, reach = std::clamp<int64_t>(radius, 0, std::ssize(row));
         i < std::ssize(row); ++i) {
      double sum = sumOfSquares(row.take_front(i + reach + 1).drop_front(i - std::min(i, reach)));
      target[i] = row[i] * std::pow(bias + alpha * static_cast<float>(sum), -beta);
    }
  });
}

Tensor standardize(const Tensor &input, float epsilon) {
  return mapRows(input, [&](ArrayRef<float> row, MutableArrayRef<float> target) {
    auto count = static_cast<double>(row.size());
    double mean = llvm::sum_of(row, 0.0) / count;
    double deviation = std::sqrt(sumOfSquares(row, mean) / count + epsilon);
    llvm::transform(row, target.begin(), [&](float x) { return (x - mean) / deviation; });
  });
}

} // namespace skerry::kernels
