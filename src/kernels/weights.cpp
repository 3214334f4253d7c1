#include "kernels/weights.h"

#include "kernels/strided.h"
#include "kernels/vectors.h"

#include <numeric>

namespace skerry::kernels {
namespace {

// Tensors in files are often misaligned, so these types promise no alignment.
using Word [[gnu::aligned(1), gnu::may_alias]] = uint32_t;
using Float [[gnu::aligned(1), gnu::may_alias]] = float;

/// Words in a cache line. A square tile of this side reads and writes whole lines.
constexpr int64_t kTile = 16;

/// See `transposeWords`.
struct TransposeLoop {
  template <int Lanes>
  [[gnu::always_inline]] void run() const {
    int64_t tiledRows = rows / Lanes * Lanes, tiledColumns = columns / kTile * kTile;
    for (int64_t tile = 0; tile < tiledColumns; tile += kTile)
      for (int64_t row = 0; row < tiledRows; row += Lanes)
        for (int64_t column = tile; column < tile + kTile; column += Lanes)
          transposeSquare(row, column, std::make_integer_sequence<int, Lanes>());
    for (int64_t row = 0; row < rows; ++row)
      for (int64_t column = row < tiledRows ? tiledColumns : 0; column < columns; ++column)
        target[row * targetStride + column] = source[column * sourceStride + row];
  }

  /// Each round interleaves the first half of the vectors with the second, as in riffling cards.
  template <int... Lane>
  [[gnu::always_inline]] void transposeSquare(int64_t row, int64_t column,
                                              std::integer_sequence<int, Lane...>) const {
    constexpr int64_t kLanes = sizeof...(Lane), kHalf = kLanes / 2;
    Floats<kLanes> vectors[kLanes], riffled[kLanes];
    const Word *first = source + column * sourceStride + row;
    (memcpy(&vectors[Lane], first + Lane * sourceStride, sizeof(vectors[0])), ...);
#pragma unroll
    for (int64_t width = 1; width < kLanes; width *= 2) {
#pragma unroll
      for (int64_t i = 0; i < kHalf; ++i) {
        riffled[2 * i] = __builtin_shufflevector(vectors[i], vectors[i + kHalf],
                                                 (Lane / 2 + Lane % 2 * kLanes)...);
        riffled[2 * i + 1] = __builtin_shufflevector(vectors[i], vectors[i + kHalf],
                                                     (kHalf + Lane / 2 + Lane % 2 * kLanes)...);
      }
      ((vectors[Lane] = riffled[Lane]), ...);
    }
    Word *result = target + row * targetStride + column;
    int64_t stride = targetStride;
    (memcpy(result + Lane * stride, &vectors[Lane], sizeof(vectors[0])), ...);
  }

  const Word *source;
  Word *target;
  int64_t sourceStride, targetStride, rows, columns;
};

/// A box of `shape` read from `source` with `strides`, produced in bands of its first axis.
class TransposedStorage final : public Storage {
public:
  TransposedStorage(const Tensor &input, Shape shape, Ints strides)
      : Storage(input.byteSize()), source(input.storage()), elementSize(sizeOf(input.dtype())),
        shape(std::move(shape)), strides(std::move(strides)) {}

  size_t granule() const override { return rowSize() * kTile; }

  StringRef read(size_t offset, MutableArrayRef<char> scratch) const override {
    auto firstRow = static_cast<int64_t>(offset / rowSize());
    Shape band = shape;
    band[0] = static_cast<int64_t>(scratch.size() / rowSize());
    const char *first = source->bytes().begin();
    if (band.size() == 2 && elementSize == sizeof(Word))
      transposeWords(first + firstRow * sizeof(Word), strides[1], scratch.begin(), band[1], band[0],
                     band[1]);
    else
      copyBox(band, elementSize, first, {firstRow * strides[0], strides}, scratch.begin(),
              {0, stridesOf(band)});
    return {scratch.begin(), scratch.size()};
  }

  void release() const override { source->release(); }

  /// The storage that this one transposes, if reading this one as a matrix with `rows` and
  /// transposing that gives it back. Otherwise null.
  StorageRef findInverse(int64_t rows, size_t ofElementSize) const {
    return shape.size() == 2 && shape[0] == rows && elementSize == ofElementSize ? source : nullptr;
  }

private:
  size_t rowSize() const { return size() / shape[0]; }

  StorageRef source;
  size_t elementSize;
  Shape shape;
  Ints strides;
};

/// `source` with each run of `runLength` floats multiplied by the next factor, round and round.
class ScaledStorage final : public Storage {
public:
  ScaledStorage(StorageRef source, Tensor factors, size_t runLength)
      : Storage(source->size()), source(std::move(source)), factors(std::move(factors)),
        runLength(runLength) {}

  size_t granule() const override { return std::lcm(source->granule(), sizeof(float)); }

  StringRef read(size_t offset, MutableArrayRef<char> scratch) const override {
    const auto *input = reinterpret_cast<const Float *>(source->read(offset, scratch).begin());
    auto *output = reinterpret_cast<float *>(scratch.begin());
    ArrayRef<float> scales = factors.values<float>();
    size_t first = offset / sizeof(float), count = scratch.size() / sizeof(float);
    // The input is the output itself or lies elsewhere, so the lanes are independent.
    for (size_t done = 0, length = 0; done < count; done += length) {
      size_t run = (first + done) / runLength, index = run % scales.size();
      if (runLength == 1) {
        length = std::min(count - done, scales.size() - index);
#pragma clang loop vectorize(assume_safety)
        for (size_t i = 0; i < length; ++i)
          output[done + i] = input[done + i] * scales[index + i];
      } else {
        length = std::min(count, (run + 1) * runLength - first) - done;
        float scale = scales[index];
#pragma clang loop vectorize(assume_safety)
        for (size_t i = done; i < done + length; ++i)
          output[i] = input[i] * scale;
      }
    }
    return {scratch.begin(), scratch.size()};
  }

  void release() const override { source->release(); }

private:
  StorageRef source;
  Tensor factors;
  size_t runLength;
};

} // namespace

void transposeWords(const void *from, int64_t sourceStride, void *to, int64_t targetStride,
                    int64_t rows, int64_t columns) {
  TransposeLoop loop{static_cast<const Word *>(from),
                     static_cast<Word *>(to),
                     sourceStride,
                     targetStride,
                     rows,
                     columns};
  rows < kTile ? loop.run<4>() : runWithWidestVectors(loop);
}

Tensor transpose(const Tensor &input, ArrayRef<int64_t> order) {
  Shape resultShape = permuted(input.shape(), order);
  // Axes that stay neighbours act as one, which makes most weights a plain matrix.
  Shape shape;
  Ints strides;
  for (auto [size, stride] : llvm::zip(resultShape, permuted(stridesOf(input.shape()), order))) {
    if (size == 1)
      continue;
    if (!shape.empty() && strides.back() == size * stride) {
      shape.back() *= size;
      strides.back() = stride;
    } else {
      shape.push_back(size);
      strides.push_back(stride);
    }
  }
  if (shape.size() <= 1 || input.count() == 0)
    return input.reshaped(resultShape);
  if (const auto *earlier = dynamic_cast<const TransposedStorage *>(input.storage().get());
      earlier && shape.size() == 2)
    if (StorageRef original = earlier->findInverse(shape[1], sizeOf(input.dtype())))
      return {input.dtype(), resultShape, original};
  return {input.dtype(), resultShape, std::make_shared<TransposedStorage>(input, shape, strides)};
}

Tensor scaleAlong(const Tensor &input, int64_t axis, const Tensor &factors) {
  int64_t runLength = elementCount(input.shape().drop_front(axis + 1));
  return {DType::F32, input.shape(),
          std::make_shared<ScaledStorage>(input.storage(), factors, runLength)};
}

} // namespace skerry::kernels
