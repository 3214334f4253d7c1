#include "support/output_folder.h"

#include "support/temporary.h"

#include "llvm/Support/Errno.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

#include <fcntl.h>

#include <cstdio>

namespace skerry {

namespace fs = llvm::sys::fs;

/// A private folder stays private when it is replaced.
static std::error_code createLike(const Twine &folder, const Twine &model) {
  llvm::ErrorOr<fs::perms> permissions = fs::getPermissions(model);
  return fs::create_directory(folder, /*IgnoreExisting=*/false,
                              permissions ? *permissions : fs::all_all);
}

Expected<std::unique_ptr<OutputFolder>> OutputFolder::create(StringRef path,
                                                             ArrayRef<StringRef> markers) {
  llvm::SmallString<128> target(path.rtrim('/'));
  if (fs::exists(path)) {
    std::error_code cause;
    bool isEmpty =
        fs::is_directory(path) && fs::directory_iterator(path, cause) == fs::directory_iterator();
    if (!isEmpty &&
        llvm::none_of(markers, [&](StringRef name) { return fs::exists(path + "/" + name); }))
      return fail(
          "{0}: it exists and has no {1}, so skerry does not replace it\nGive -o another path.",
          path, markers.front());
    SKERRY_TRY(checkWrite(path, fs::real_path(path, target)));
  }
  SKERRY_TRY(checkWrite(path, fs::make_absolute(target)));
  std::string temporary = nameTemporaryBeside(target);
  // Only a trial: it is made again when it gets contents, so that an interrupt leaves nothing.
  SKERRY_TRY(checkWrite(path, createLike(temporary, target)));
  SKERRY_TRY(checkWrite(path, fs::remove(temporary)));
  return std::make_unique<OutputFolder>(path.str(), target.str().str(), temporary);
}

// After an exchange, this removes what was replaced.
OutputFolder::~OutputFolder() { std::ignore = fs::remove_directories(temporary); }

Error OutputFolder::addFolder(StringRef name) {
  if (!fs::exists(temporary))
    SKERRY_TRY(checkWrite(path, createLike(temporary, target)));
  return checkWrite(path, fs::create_directories(temporary + "/" + name.str(), true, fs::all_all));
}

Error OutputFolder::addFile(StringRef name, StringRef contents) {
  SKERRY_TRY(addFolder(llvm::sys::path::parent_path(name)));
  std::error_code cause;
  llvm::raw_fd_ostream file(temporary + "/" + name.str(), cause);
  SKERRY_TRY(checkWrite(path, cause));
  file << contents;
  file.close();
  cause = file.error();
  file.clear_error();
  size += contents.size();
  return checkWrite(path, cause);
}

Expected<uint64_t> OutputFolder::commit() {
  if (renameat2(AT_FDCWD, temporary.c_str(), AT_FDCWD, target.c_str(),
                fs::exists(target) ? RENAME_EXCHANGE : 0) != 0)
    return checkWrite(path, llvm::errnoAsErrorCode());
  return size;
}

} // namespace skerry
