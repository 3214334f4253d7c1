#include "kernels/weights.h"

#include <gtest/gtest.h>

#include <random>

namespace skerry::kernels {
namespace {

/// Counts up from 0, in memory that is not aligned for floats.
Tensor countUp(ArrayRef<int64_t> shape) {
  Tensor aligned = Tensor::generate<float>(shape, [](int64_t i) { return static_cast<float>(i); });
  auto shifted = std::make_shared<std::string>(" " + aligned.bytes().str());
  return {DType::F32, shape, viewStorage(StringRef(*shifted).drop_front(), shifted)};
}

/// Reads as the writer does: in the smallest pieces that the storage allows.
std::vector<float> readInPieces(const Tensor &tensor) {
  std::vector<float> values(tensor.count());
  const Storage &storage = *tensor.storage();
  for (size_t offset = 0; offset < storage.size(); offset += storage.granule()) {
    MutableArrayRef<char> target(reinterpret_cast<char *>(values.data()) + offset,
                                 std::min(storage.granule(), storage.size() - offset));
    memmove(target.begin(), storage.read(offset, target).begin(), target.size());
  }
  return values;
}

TEST(Weights, TransposeAndScaleMatchTheirDefinitions) {
  std::mt19937 random(2); // NOLINT(bugprone-random-generator-seed)
  for (int trial = 0; trial < 300; ++trial) {
    Shape shape(1 + random() % 4);
    for (int64_t &size : shape)
      size = 1 + random() % (shape.size() <= 2 ? 70 : 9);
    Ints order = axesBetween(0, std::ssize(shape));
    std::shuffle(order.begin(), order.end(), random);
    Shape result = permuted(shape, order);
    int64_t axis = random() % shape.size();
    Tensor factors =
        Tensor::generate<float>(result[axis], [](int64_t i) { return static_cast<float>(i + 2); });

    std::vector<float> expected;
    Ints strides = stridesOf(result), sourceStrides = permuted(stridesOf(shape), order);
    for (int64_t i = 0; i < elementCount(shape); ++i) {
      int64_t source = 0;
      for (auto [size, stride, sourceStride] : llvm::zip(result, strides, sourceStrides))
        source += i / stride % size * sourceStride;
      expected.push_back(static_cast<float>(source) *
                         factors.values<float>()[i / strides[axis] % result[axis]]);
    }
    Tensor actual = scaleAlong(transpose(countUp(shape), order), axis, factors);
    ASSERT_EQ(readInPieces(actual), expected) << formatShape(shape) << formatShape(order);
    ASSERT_EQ(actual.values<float>().vec(), expected);
  }
}

TEST(Weights, AreNotTouchedUntilTheyAreRead) {
  Tensor huge = Tensor::zeros(DType::F32, {1 << 20, 1 << 20});
  Tensor scaled = scaleAlong(transpose(huge, {1, 0}), 0, Tensor::zeros(DType::F32, 1 << 20));
  EXPECT_EQ(scaled.byteSize(), uint64_t{4} << 40);
}

} // namespace
} // namespace skerry::kernels
