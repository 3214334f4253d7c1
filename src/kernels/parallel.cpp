#include "kernels/parallel.h"

#include "llvm/Support/Parallel.h"
#include "llvm/Support/SaveAndRestore.h"

#include <atomic>
#include <thread>

namespace skerry::kernels {

/// Less work than this takes no longer than waking a thread.
constexpr int64_t kLeastPiece = 1 << 17;

int64_t countCores() {
  static const auto count = static_cast<int64_t>(llvm::parallel::strategy.compute_thread_count());
  return count;
}

/// Whether this thread is at a piece of a loop, which has all cores at work already.
static thread_local bool isInLoop = false;

int64_t countFreeCores() { return isInLoop ? 1 : countCores(); }

void inParallel(int64_t count, int64_t cost, function_ref<void(int64_t, int64_t)> work) {
  int64_t least = llvm::divideCeilSigned(kLeastPiece, std::max<int64_t>(cost, 1));
  if (count < 2 * least || countFreeCores() == 1) {
    if (count > 0)
      work(0, count);
    return;
  }
  // Several pieces for each core, so that a slow one holds nobody up.
  int64_t piece = std::max(least, count / (8 * countCores()));
  std::atomic<int64_t> next = 0;
  auto takePieces = [&] {
    llvm::SaveAndRestore marked(isInLoop, true);
    for (int64_t first = next.fetch_add(piece); first < count; first = next.fetch_add(piece))
      work(first, std::min(first + piece, count));
  };
  int64_t wanted = std::min(countCores(), count / piece) - 1;
  std::atomic<int64_t> busy = wanted;
  llvm::parallel::TaskGroup helpers;
  for (int64_t i = 0; i < wanted; ++i)
    helpers.spawn([&] {
      takePieces();
      --busy;
    });
  takePieces();
  while (busy > 0) // the last piece ends sooner than a sleeping thread wakes
    std::this_thread::yield();
}

Tensor materialize(const Tensor &input) {
  const Storage &storage = *input.storage();
  auto piece = static_cast<int64_t>(storage.pieceSize(1 << 16));
  auto size = static_cast<int64_t>(storage.size());
  return Tensor::create(input.dtype(), input.shape(), [&](char *bytes) {
    inParallel(llvm::divideCeilSigned(size, piece), piece, [&](int64_t first, int64_t last) {
      MutableArrayRef<char> target(bytes + first * piece, bytes + std::min(last * piece, size));
      if (StringRef read = storage.read(first * piece, target); read.begin() != target.begin())
        llvm::copy(read, target.begin());
    });
  });
}

} // namespace skerry::kernels
