// Changes to the entries of a folder, made in order and only once all new files are written.
#pragma once

#include "support/error.h"
#include "support/output_file.h"

#include "llvm/ADT/StringMap.h"

#include <functional>

namespace skerry {

/// A new folder appears whole or not at all. One that exists is changed in place, entry by entry,
/// so whatever is not named stays. Until `commit`, nothing changes.
///
/// Names are relative to the folder, and may have folders in them. No change goes through a link,
/// since what lies behind one is not the folder's own.
class OutputFolder {
public:
  /// What is at `path` must be nothing, an empty folder, or one with a file among `markers`.
  static Expected<std::unique_ptr<OutputFolder>> create(StringRef path,
                                                        ArrayRef<StringRef> markers);

  OutputFolder(std::string path, std::string target, bool isNew);
  OutputFolder(const OutputFolder &) = delete;
  OutputFolder &operator=(const OutputFolder &) = delete;
  ~OutputFolder();

  /// As the user wrote it.
  const std::string &getPath() const { return path; }

  Error addFile(StringRef name, StringRef contents);
  void addFolder(StringRef name);

  /// Removes a file, a link or an empty folder, if there is one.
  void remove(StringRef name);

  /// Makes the changes, each on the disk before the next. Returns the size of the files added.
  Expected<uint64_t> commit();

private:
  struct Change {
    std::string name;
    std::function<Error(StringRef entry)> apply;
  };

  bool isBehindLink(StringRef name) const;

  std::string path;
  std::string target; // with links followed
  bool isNew;
  std::string root; // where the changes are made: `target`, or a temporary if that is new
  std::vector<Change> changes;
  llvm::StringMap<uint64_t> sizes;
};

} // namespace skerry
