#pragma once

#include "support/error.h"

#include <memory>

namespace skerry {

/// A folder that appears at its path whole or not at all. Until `commit`, what was there stays.
class OutputFolder {
public:
  /// What is at `path` must be nothing, an empty folder, or one with a file among `markers`.
  static Expected<std::unique_ptr<OutputFolder>> create(StringRef path,
                                                        ArrayRef<StringRef> markers);

  OutputFolder(std::string path, std::string target, std::string temporary)
      : path(std::move(path)), target(std::move(target)), temporary(std::move(temporary)) {}
  OutputFolder(const OutputFolder &) = delete;
  OutputFolder &operator=(const OutputFolder &) = delete;
  ~OutputFolder();

  /// `name` may have folders in it.
  Error addFile(StringRef name, StringRef contents);
  Error addFolder(StringRef name);

  /// Moves the folder into place, and returns the size of its files.
  Expected<uint64_t> commit();

private:
  std::string path;   // as the user wrote it
  std::string target; // with links followed
  std::string temporary;
  uint64_t size = 0;
};

} // namespace skerry
