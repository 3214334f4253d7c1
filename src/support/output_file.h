#pragma once

#include "support/llvm.h"

#include "llvm/Support/FileSystem.h"

#include <memory>
#include <string>

namespace skerry {

/// A file that appears at its path whole or not at all. Until `commit`, what was there stays.
class OutputFile {
public:
  static Expected<std::unique_ptr<OutputFile>> create(StringRef path);

  OutputFile(std::string path, std::string target, llvm::sys::fs::TempFile temporary)
      : path(std::move(path)), target(std::move(target)), temporary(std::move(temporary)) {}
  OutputFile(const OutputFile &) = delete;
  OutputFile &operator=(const OutputFile &) = delete;
  ~OutputFile();

  /// Makes the file `size` zero bytes long, so that a full disk shows before any work is done.
  Error reserve(uint64_t size);

  /// Several threads may write separate ranges at once.
  Error writeAt(uint64_t offset, StringRef bytes) const;

  /// Writes what `print` prints.
  Error writeText(function_ref<void(llvm::raw_ostream &)> print);

  /// Moves the file into place, and returns its size.
  Expected<uint64_t> commit();

private:
  std::string path;   // as the user wrote it
  std::string target; // with links followed
  llvm::sys::fs::TempFile temporary;
  bool committed = false;
};

} // namespace skerry
