// Where writers put their bytes: in memory, or in a file that appears whole or not at all.
#pragma once

#include "support/llvm.h"

#include "llvm/Support/raw_ostream.h"

#include <atomic>
#include <future>
#include <memory>
#include <string>

namespace skerry {

/// Where a writer puts its bytes.
class Output {
public:
  Output() = default;
  Output(const Output &) = delete;
  Output &operator=(const Output &) = delete;
  virtual ~Output() = default;

  /// Makes the output `size` zero bytes long, so that a full disk shows before any work is done.
  virtual Error reserve(uint64_t size) = 0;
  /// Writes into what was reserved. Several threads may write separate ranges at once.
  virtual Error writeAt(uint64_t offset, StringRef bytes) const = 0;
  /// Writes what `print` prints.
  virtual Error writeText(function_ref<void(llvm::raw_ostream &)> print) = 0;
};

/// An output in memory.
class OutputBuffer final : public Output {
public:
  explicit OutputBuffer(std::string &contents) : contents(contents) {}

  Error reserve(uint64_t size) override;
  Error writeAt(uint64_t offset, StringRef bytes) const override;
  Error writeText(function_ref<void(llvm::raw_ostream &)> print) override;

private:
  std::string &contents;
};

/// A file that appears at its path whole or not at all. Until `commit`, what was there stays.
class OutputFile final : public Output {
public:
  /// If `path` is a link, the file that it leads to is replaced.
  static Expected<std::unique_ptr<OutputFile>> create(StringRef path);

  struct Place {
    std::string path;      // as errors call it
    std::string target;    // the entry that is replaced, even if it is a link
    std::string temporary; // on the same file system
    bool isDurable;        // it must be on the disk before it takes its place
  };
  static Expected<std::unique_ptr<OutputFile>> create(Place place);

  OutputFile(Place place, int descriptor);
  ~OutputFile() override;

  Error reserve(uint64_t size) override;
  Error writeAt(uint64_t offset, StringRef bytes) const override;
  Error writeText(function_ref<void(llvm::raw_ostream &)> print) override;

  /// Moves the file into place, and returns its size.
  Expected<uint64_t> commit();

private:
  Error copyOverTarget();

  Place place;
  int descriptor;
  mutable std::atomic<uint64_t> bytesWritten = 0;
  std::future<void> eviction; // of the old file from the page cache
};

} // namespace skerry
