#include "kernels/gemm.h"

#include "kernels/parallel.h"
#include "kernels/weights.h"

namespace skerry::kernels {

namespace {

/// A tile of results is this many rows by two vectors, which fills 16 registers.
constexpr int64_t kTileRows = 6;

/// The right matrix is copied into panels of this many columns, each led by its biases.
constexpr int64_t kPanelWidth = 32;

/// The panels that a core works on at a time stay in its second-level cache.
constexpr int64_t kBlockFloats = 64 << 10;

template <int Lanes>
[[gnu::always_inline]] inline void storeFirst(const Floats<Lanes> &values, int64_t count,
                                              float *target) {
  using Mask [[clang::ext_vector_type(Lanes)]] = bool;
  using Bits = std::conditional_t<Lanes == 16, uint16_t, uint8_t>;
  using Vector [[clang::ext_vector_type(Lanes)]] = float;
  __builtin_masked_store(__builtin_bit_cast(Mask, static_cast<Bits>((1U << count) - 1)),
                         __builtin_bit_cast(Vector, values), target);
}

/// A block of the results of one product.
class Block {
public:
  Block(const Gemm &gemm, Gemm::Matrices matrices, std::pair<int64_t, int64_t> rows,
        std::pair<int64_t, int64_t> columns)
      : gemm(gemm), matrices(matrices), firstRow(rows.first), lastRow(rows.second),
        firstColumn(columns.first), lastColumn(columns.second),
        tapCount(gemm.taps ? gemm.taps->tapCount : 1),
        panelSize((tapCount * gemm.depth + 1) * kPanelWidth), zeros(gemm.taps ? gemm.depth : 0) {
    int64_t size = llvm::divideCeilSigned(lastColumn - firstColumn, kPanelWidth) * panelSize;
    panels = std::make_unique_for_overwrite<CacheLine[]>(size * sizeof(float) / sizeof(CacheLine));
    for (int64_t column = firstColumn; column < lastColumn; column += kPanelWidth)
      pack(column, panelAt(column));
  }

  template <int Lanes>
  [[gnu::always_inline]] void run() const {
    SmallVector<const float *, 9 * kTileRows> runs(tapCount * kTileRows);
    Lookahead ahead = lookAhead(2 * Lanes);
    for (int64_t row = firstRow; row < lastRow; row += kTileRows) {
      findRuns(row, runs);
      for (int64_t column = firstColumn; column < lastColumn; column += int64_t{2} * Lanes)
        computeTile<Lanes>(runs.begin(), row, column, ahead);
    }
  }

private:
  struct alignas(64) CacheLine {
    float values[16];
  };

  /// With few rows, most of the time would go to waiting for weights. So those of the next block
  /// are fetched bit by bit, while this one computes.
  struct Lookahead {
    const char *next;
    int64_t step; // in bytes
  };

  Lookahead lookAhead(int64_t tileWidth) const {
    int64_t width = lastColumn - firstColumn;
    if (!gemm.isRightTransposed || lastColumn + width > gemm.columns)
      return {reinterpret_cast<const char *>(panels.get()), 0};
    return {reinterpret_cast<const char *>(matrices.right + lastColumn * gemm.rightStride),
            tileWidth * int64_t{sizeof(float)} /
                llvm::divideCeilSigned(lastRow - firstRow, kTileRows)};
  }

  float *panelAt(int64_t column) const {
    int64_t offset = column - firstColumn;
    return reinterpret_cast<float *>(panels.get()) + offset / kPanelWidth * panelSize +
           offset % kPanelWidth;
  }

  void pack(int64_t column, float *panel) const {
    int64_t width = std::min(kPanelWidth, lastColumn - column), depth = tapCount * gemm.depth;
    std::fill_n(panel, width < kPanelWidth ? panelSize : kPanelWidth, 0.0F);
    if (matrices.bias)
      std::copy_n(matrices.bias + column, width, panel);
    panel += kPanelWidth;
    if (gemm.isRightTransposed)
      return transposeWords(matrices.right + column * gemm.rightStride, gemm.rightStride, panel,
                            kPanelWidth, depth, width);
    for (int64_t k = 0; k < depth; ++k)
      std::copy_n(matrices.right + k * gemm.rightStride + column, width, panel + k * kPanelWidth);
  }

  /// Where each tap of each row of a tile begins. Rows past the end repeat the last one.
  void findRuns(int64_t tileRow, MutableArrayRef<const float *> runs) const {
    for (int64_t i = 0; i < kTileRows; ++i) {
      int64_t row = std::min(tileRow + i, lastRow - 1);
      if (!gemm.taps) {
        runs[i] = matrices.left + row * gemm.leftStride;
        continue;
      }
      int64_t image = row / gemm.taps->outputCount * gemm.taps->inputCount;
      for (auto [tap, position] : llvm::enumerate(gemm.taps->at(row % gemm.taps->outputCount)))
        runs[tap * kTileRows + i] = position == Taps::kPadding
                                        ? zeros.data()
                                        : matrices.left + (image + position) * gemm.leftStride;
    }
  }

  template <int Lanes>
  [[gnu::always_inline]] void computeTile(const float *const *runs, int64_t row, int64_t column,
                                          Lookahead &ahead) const {
    using Vector = Floats<Lanes>;
    constexpr int64_t kStep = kPanelWidth / Lanes;
    const auto *right = reinterpret_cast<const Vector *>(panelAt(column));
    Vector sums[kTileRows][2];
#pragma unroll
    for (auto &pair : sums)
      pair[0] = right[0], pair[1] = right[1];
    for (int64_t tap = 0; tap < tapCount; ++tap, runs += kTileRows) {
      for (int64_t k = 0, depth = gemm.depth; k < depth; ++k) {
        right += kStep;
        __builtin_prefetch(ahead.next, /*rw=*/0, /*locality=*/2);
        ahead.next += ahead.step;
#pragma unroll
        for (int64_t i = 0; i < kTileRows; ++i) {
          sums[i][0] += runs[i][k] * right[0];
          sums[i][1] += runs[i][k] * right[1];
        }
      }
    }
    int64_t height = lastRow - row, width = lastColumn - column, stride = gemm.resultStride;
    float *target = matrices.result + row * stride + column;
    Bounds bounds = gemm.bounds;
#pragma unroll
    for (int64_t i = 0; i < kTileRows; ++i) {
#pragma unroll
      for (int64_t half = 0; half < 2; ++half) {
        Vector sum = sums[i][half];
        bounds.clamp<Lanes>(sum);
        int64_t rest = i < height ? width - half * Lanes : 0, offset = i * stride + half * Lanes;
        if (rest >= Lanes)
          memcpy(target + offset, &sum, sizeof(sum));
        else if (rest > 0)
          storeFirst<Lanes>(sum, rest, target + offset);
      }
    }
  }

  const Gemm &gemm;
  Gemm::Matrices matrices;
  int64_t firstRow, lastRow, firstColumn, lastColumn, tapCount, panelSize;
  std::vector<float> zeros;
  std::unique_ptr<CacheLine[]> panels;
};

} // namespace

void Gemm::run(function_ref<Matrices(int64_t)> locate) const {
  if (count == 0 || rows == 0 || columns == 0)
    return;
  auto ceil = [](int64_t whole, int64_t part) { return llvm::divideCeilSigned(whole, part); };
  int64_t length = (taps ? taps->tapCount : 1) * depth + 1;
  int64_t width = std::max<int64_t>(kBlockFloats / (length * kPanelWidth), 1) * kPanelWidth;
  int64_t across = ceil(columns, width);
  // Each block packs its own panels, so rows are cut only to give all cores work.
  int64_t down = std::min(countFreeCores() == 1 ? 1 : ceil(4 * countCores(), count * across),
                          ceil(rows, 16 * kTileRows));
  int64_t height = ceil(ceil(rows, down), kTileRows) * kTileRows;
  down = ceil(rows, height);

  int64_t cost = (height / 16 + 1) * std::min(width, columns) * length;
  inParallel(count * across * down, cost, [&](int64_t first, int64_t last) {
    for (int64_t index = first; index < last; ++index) {
      int64_t row = index % down * height, column = index / down % across * width;
      runWithWidestVectors(Block(*this, locate(index / down / across),
                                 {row, std::min(row + height, rows)},
                                 {column, std::min(column + width, columns)}));
    }
  });
}

void multiply(MatrixView left, MatrixView right, float *result) {
  assert(left.columns == right.rows);
  Gemm gemm{.count = 1,
            .rows = left.rows,
            .depth = left.columns,
            .columns = right.columns,
            .leftStride = left.stride,
            .rightStride = right.stride,
            .resultStride = right.columns};
  gemm.run([&](int64_t) { return Gemm::Matrices{left.first, right.first, nullptr, result}; });
}

} // namespace skerry::kernels
