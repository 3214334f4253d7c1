#include "support/output_folder.h"

#include "support/output_file.h"

#include "llvm/Support/Errno.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

#include <fcntl.h>

#include <cstdio>

namespace skerry {

namespace fs = llvm::sys::fs;

static Error check(StringRef path, std::error_code cause) {
  return cause ? fail("{0}: cannot write it: {1}\nChoose a folder that exists, is writable and has "
                      "room.",
                      path, cause.message())
               : Error::success();
}

Expected<std::unique_ptr<OutputFolder>> OutputFolder::create(StringRef path,
                                                             ArrayRef<StringRef> markers) {
  llvm::SmallString<128> target(path.rtrim('/')), temporary;
  if (fs::exists(path)) {
    std::error_code cause;
    bool isEmpty =
        fs::is_directory(path) && fs::directory_iterator(path, cause) == fs::directory_iterator();
    if (!isEmpty &&
        llvm::none_of(markers, [&](StringRef name) { return fs::exists(path + "/" + name); }))
      return fail(
          "{0}: it exists and has no {1}, so skerry does not replace it\nGive -o another path.",
          path, markers.front());
    SKERRY_TRY(check(path, fs::real_path(path, target)));
  }
  // Beside the target, since a rename is atomic only within one file system.
  SKERRY_TRY(check(path, fs::make_absolute(target)));
  fs::createUniquePath(llvm::sys::path::parent_path(target) + "/.skerry-%%%%%%%%", temporary,
                       /*MakeAbsolute=*/false);
  SKERRY_TRY(
      check(path, fs::create_directory(temporary, /*IgnoreExisting=*/false,
                                       fs::getPermissions(target) ? *fs::getPermissions(target)
                                                                  : fs::all_all)));
  return std::make_unique<OutputFolder>(path.str(), target.str().str(), temporary.str().str());
}

// After an exchange, this removes what was replaced.
OutputFolder::~OutputFolder() { std::ignore = fs::remove_directories(temporary); }

Error OutputFolder::addFolder(StringRef name) {
  return check(path, fs::create_directories(temporary + "/" + name.str(), true, fs::all_all));
}

Error OutputFolder::addFile(StringRef name, StringRef contents) {
  SKERRY_TRY(addFolder(llvm::sys::path::parent_path(name)));
  std::unique_ptr<OutputFile> file = SKERRY_TRY(OutputFile::create(temporary + "/" + name.str()));
  SKERRY_TRY(file->writeAt(0, contents));
  size += SKERRY_TRY(file->commit());
  return Error::success();
}

Expected<uint64_t> OutputFolder::commit() {
  if (renameat2(AT_FDCWD, temporary.c_str(), AT_FDCWD, target.c_str(),
                fs::exists(target) ? RENAME_EXCHANGE : 0) != 0)
    return check(path, llvm::errnoAsErrorCode());
  return size;
}

} // namespace skerry
