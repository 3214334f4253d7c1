#include "kernels/search.h"

#include "kernels/arithmetic.h"
#include "kernels/parallel.h"

#include <numeric>
#include <queue>

namespace skerry::kernels {

std::optional<Tensor> rankRows(const Tensor &input, int64_t count, bool wantsGreatest) {
  Shape shape(input.shape());
  int64_t length = std::exchange(shape.back(), count),
          rows = elementCount(input.shape().drop_back());
  return withArithmeticType(input.dtype(), [&]<typename T>(T) {
    Tensor wide = cast(input, dtypeOf<T>());
    const T *values = wide.values<T>().begin();
    return generateRows<int64_t>(shape, rows, 4 * length, [&](int64_t row, int64_t *target) {
      const T *source = values + row * length;
      auto isBetter = [&](int64_t left, int64_t right) {
        T x = source[left], y = source[right];
        if (x < y || x > y)
          return (x > y) == wantsGreatest;
        return std::pair(std::isnan(x), left) < std::pair(std::isnan(y), right);
      };
      auto positions = llvm::seq(length);
      std::partial_sort_copy(positions.begin(), positions.end(), target, target + count, isBetter);
    });
  });
}

Tensor findTrue(const Tensor &mask) {
  Ints coordinates, strides = stridesOf(mask.shape());
  int64_t count = 0;
  for (auto [position, isSet] : llvm::enumerate(mask.bytes())) {
    if (!isSet)
      continue;
    ++count;
    for (auto [size, stride] : llvm::zip(mask.shape(), strides))
      coordinates.push_back(static_cast<int64_t>(position) / stride % size);
  }
  return Tensor::of<int64_t>({count, mask.rank()}, coordinates);
}

StringRef keyOf(const Tensor &input, int64_t position) {
  size_t size = sizeOf(input.dtype());
  return input.dtype() == DType::String ? input.values<StringRef>()[position]
                                        : input.bytes().substr(position * size, size);
}

Distinct findDistinct(const Tensor &input) {
  // Floats compare by value: -0 is 0, and no NaN equals another.
  bool isFloat = kFloats.contains(input.dtype());
  Tensor keys = isFloat ? cast(input, DType::F64) : input;
  ArrayRef<double> floats = isFloat ? keys.values<double>() : ArrayRef<double>();
  Distinct distinct;
  DenseMap<StringRef, int64_t> groups;
  for (int64_t position : llvm::seq(input.count())) {
    StringRef key = isFloat && floats[position] == 0 ? "0" : keyOf(keys, position);
    int64_t group = std::ssize(distinct.firsts);
    if (!isFloat || !std::isnan(floats[position]))
      group = groups.try_emplace(key, group).first->second;
    if (group == std::ssize(distinct.firsts))
      distinct.firsts.push_back(position);
    distinct.groups.push_back(group);
  }
  return distinct;
}

Tensor bucketize(const Tensor &input, ArrayRef<float> boundaries) {
  Tensor wide = cast(input, DType::F64);
  ArrayRef<double> values = wide.values<double>();
  return Tensor::generate<int32_t>(input.shape(), [&](int64_t i) {
    return static_cast<int32_t>(llvm::upper_bound(boundaries, values[i]) - boundaries.begin());
  });
}

/// The area of the intersection over that of the union.
static float overlapOf(ArrayRef<float> one, ArrayRef<float> other) {
  float oneArea = 1, otherArea = 1, shared = 1;
  for (int axis : {0, 1}) {
    auto [oneLow, oneHigh] = std::minmax(one[axis], one[axis + 2]);
    auto [otherLow, otherHigh] = std::minmax(other[axis], other[axis + 2]);
    oneArea *= oneHigh - oneLow;
    otherArea *= otherHigh - otherLow;
    shared *= std::max(std::min(oneHigh, otherHigh) - std::max(oneLow, otherLow), 0.0F);
  }
  return oneArea > 0 && otherArea > 0 ? shared / (oneArea + otherArea - shared) : 0;
}

std::vector<Suppression::Choice> Suppression::select(ArrayRef<float> boxes,
                                                     ArrayRef<float> scores) const {
  struct Candidate : Choice {
    size_t compared; // with this many of the chosen boxes
    bool operator<(const Candidate &other) const {
      return std::pair(score, other.index) < std::pair(other.score, index);
    }
  };
  auto boxOf = [&](const Choice &choice) { return boxes.slice(size_t{4} * choice.index, 4); };
  std::priority_queue<Candidate> queue;
  for (auto [index, score] : llvm::enumerate(scores))
    if (score > scoreLimit)
      queue.push({{static_cast<int32_t>(index), score}, 0});

  std::vector<Choice> chosen;
  while (std::ssize(chosen) < most && !queue.empty()) {
    Candidate next = queue.top();
    queue.pop();
    float before = next.score;
    bool isOut = false;
    for (; next.compared < chosen.size() && !isOut; ++next.compared) {
      float overlap = overlapOf(boxOf(next), boxOf(chosen[next.compared]));
      isOut = overlap > overlapLimit;
      if (sigma > 0)
        next.score *= std::exp(-0.5F / sigma * overlap * overlap);
    }
    if (!isOut && next.score == before)
      chosen.push_back(next);
    else if (!isOut && next.score > scoreLimit)
      queue.push(next);
  }
  return chosen;
}

} // namespace skerry::kernels
