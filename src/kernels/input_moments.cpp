#include "kernels/input_moments.h"

#include "kernels/gemm.h"
#include "kernels/weights.h"

namespace skerry::kernels {

constexpr int64_t kWidestBlock = 1536, kMostHeldOut = 128;

/// Fewer rows at a time would spend longer on adding the products up than on computing them.
constexpr int64_t kBatchRows = 192;

static int64_t findWidestBlock(int64_t width) {
  constexpr int64_t kMostProducts = 32 << 20;
  return std::clamp<int64_t>(kMostProducts / width, 1, std::min(width, kWidestBlock));
}

// NOLINTNEXTLINE(bugprone-random-generator-seed): results are to repeat
InputMoments::InputMoments(int64_t width) : width(width), means(width), meanSquares(width) {}

size_t InputMoments::countBytes(int64_t width) {
  return sizeof(float) * width * (findWidestBlock(width) + kMostHeldOut + kBatchRows);
}

void InputMoments::makeBlocks(int64_t widest) {
  int64_t count = llvm::divideCeilSigned(width, widest);
  for (int64_t index = 0; index < count; ++index) {
    int64_t first = index * width / count, length = (index + 1) * width / count - first;
    blocks.push_back({first, length, std::vector<float>(length * length)});
  }
}

void InputMoments::add(ArrayRef<float> rows) {
  llvm::append_range(pending, rows);
  if (std::ssize(pending) >= kBatchRows * width)
    addPending();
}

void InputMoments::addPending() {
  constexpr int64_t kStripRows = 192; // of the triangle, computed at a time
  int64_t count = std::ssize(pending) / width;
  if (count == 0)
    return;
  for (int64_t row = 0; row < count; ++row)
    for (int64_t column = 0; column < width; ++column)
      means[column] += pending[row * width + column];
  rowCount += count;
  // If these few rows are all that there will be, they say little about many columns together.
  constexpr int64_t kMostColumnsPerRow = 16;
  if (blocks.empty())
    makeBlocks(std::min(findWidestBlock(width), kMostColumnsPerRow * count));

  std::vector<float> columns(pending.size()), strip;
  transposeWords(pending.data(), width, columns.data(), count, width, count);
  for (Block &block : blocks) {
    for (int64_t top = 0; top < block.width; top += kStripRows) {
      int64_t height = std::min(kStripRows, block.width - top), length = top + height;
      strip.resize(height * length);
      multiply({&columns[(block.first + top) * count], height, count, count},
               {&pending[block.first], count, length, width}, strip.data());
      for (int64_t row = 0; row < height; ++row) {
        float *sums = &block.products[(top + row) * block.width];
        std::transform(sums, sums + length, &strip[row * length], sums, std::plus());
      }
    }
  }
  pending = std::vector<float>();
}

void InputMoments::holdOut(ArrayRef<float> rows) {
  // Reservoir sampling: each row that was ever offered has the same chance to be kept.
  for (; !rows.empty(); rows = rows.drop_front(width)) {
    if (++offeredCount <= kMostHeldOut)
      llvm::append_range(heldOut, rows.take_front(width));
    else if (int64_t slot = static_cast<int64_t>(random()) % offeredCount; slot < kMostHeldOut)
      llvm::copy(rows.take_front(width), &heldOut[slot * width]);
  }
}

void InputMoments::finish() {
  addPending();
  if (rowCount == 0)
    return;
  auto count = static_cast<double>(rowCount);
  for (const Block &block : blocks)
    for (int64_t column = 0; column < block.width; ++column) {
      means[block.first + column] /= count;
      meanSquares[block.first + column] = block.products[column * (block.width + 1)] / count;
    }
}

Tensor InputMoments::heldOutRows() const {
  return Tensor::of<float>({std::ssize(heldOut) / width, width}, heldOut);
}

} // namespace skerry::kernels
