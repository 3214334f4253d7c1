// The bytes behind a tensor, which may be mapped from a file or computed lazily.
#pragma once

#include "support/input_file.h"
#include "support/llvm.h"

#include <memory>
#include <mutex>

namespace skerry {

/// The immutable bytes of a tensor: in memory, in a mapped file, or a recipe over other storage.
///
/// Recipes are how weights travel through the compiler. A transposed and rescaled filter is
/// computed once, piece by piece, while the output is being written.
class Storage {
public:
  explicit Storage(size_t size) : byteCount(size) {}
  Storage(const Storage &) = delete;
  Storage &operator=(const Storage &) = delete;
  virtual ~Storage() = default;

  size_t size() const { return byteCount; }

  /// `read` takes ranges that start on a multiple of this, and end on one or at the end.
  virtual size_t granule() const { return 1; }

  /// The `scratch.size()` bytes at `offset`: where they already are, or computed in `scratch`,
  /// which is aligned for any element type. Safe to call from several threads.
  virtual StringRef read(size_t offset, MutableArrayRef<char> scratch) const = 0;

  /// Says that nothing will read this again soon.
  virtual void release() const {}

  /// All the bytes. Unless they lie in memory with that alignment, they are computed and kept.
  StringRef bytes(size_t alignment = 1) const;

  /// Whether the bytes lie in memory with that alignment.
  bool isInMemory(size_t alignment) const {
    return resident() && llvm::isAddrAligned(llvm::Align(alignment), resident());
  }

  /// The largest range that `read` accepts below `target` bytes, or else the smallest one.
  size_t pieceSize(size_t target) const {
    return std::max<size_t>(target / granule(), 1) * granule();
  }

protected:
  virtual const char *resident() const { return nullptr; }

private:
  size_t byteCount;
  mutable std::once_flag computeOnce;
  mutable std::unique_ptr<char[]> computed;
};

using StorageRef = std::shared_ptr<const Storage>;

/// A view of `bytes`, which `owner` keeps alive. Without an owner, the caller does.
StorageRef viewStorage(StringRef bytes, std::shared_ptr<const void> owner = nullptr);

/// A view of a part of `file`.
StorageRef fileStorage(const InputFile &file, StringRef bytes);

/// The bytes of `source`. If they have to be computed, they are kept in the result, and go with it.
StorageRef proxyStorage(StorageRef source);

/// `size` bytes: those of `head`, and then its last `elementSize` bytes over and over.
StorageRef repeatStorage(StorageRef head, size_t elementSize, size_t size);

} // namespace skerry
