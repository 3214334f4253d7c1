#pragma once

#include "support/llvm.h"

#include "llvm/Support/raw_ostream.h"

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
  static Expected<std::unique_ptr<OutputFile>> create(StringRef path);

  OutputFile(std::string path, std::string target, std::string temporary, int descriptor)
      : path(std::move(path)), target(std::move(target)), temporary(std::move(temporary)),
        descriptor(descriptor) {}
  ~OutputFile() override;

  Error reserve(uint64_t size) override;
  Error writeAt(uint64_t offset, StringRef bytes) const override;
  Error writeText(function_ref<void(llvm::raw_ostream &)> print) override;

  /// Moves the file into place, and returns its size.
  Expected<uint64_t> commit();

private:
  std::string path;   // as the user wrote it
  std::string target; // with links followed
  std::string temporary;
  int descriptor;
};

} // namespace skerry
