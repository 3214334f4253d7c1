#include "support/output_folder.h"

#include "support/temporary.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

#include <fcntl.h>
#include <unistd.h>

namespace skerry {

namespace fs = llvm::sys::fs;
using llvm::sys::path::parent_path;

/// What a killed run has left does not count.
static bool isEmptyFolder(StringRef path) {
  std::error_code error;
  for (fs::directory_iterator entry(path, error), end; !error && entry != end;
       entry.increment(error))
    if (!llvm::sys::path::filename(entry->path()).starts_with(kTemporaryPrefix))
      return false;
  return !error;
}

/// Not every file system can, and the change has been made either way.
static void flushFolder(StringRef path) {
  if (int descriptor = open(path.str().c_str(), O_RDONLY | O_CLOEXEC); descriptor >= 0) {
    fsync(descriptor);
    close(descriptor);
  }
}

Expected<std::unique_ptr<OutputFolder>> OutputFolder::create(StringRef path,
                                                             ArrayRef<StringRef> markers) {
  std::string target = resolvePath(path);
  bool isNew = !fs::exists(target);
  auto isThere = [&](StringRef name) { return fs::exists(target + "/" + name); };
  if (!isNew && !isEmptyFolder(target) && llvm::none_of(markers, isThere))
    return fail(
        "{0}: it exists and has no {1}, so skerry does not replace it\nGive -o another path.", path,
        markers.front());
  // A folder that cannot be written shows before any work is done.
  SKERRY_TRY(OutputFile::create(
      {path.str(), target, nameTemporaryIn(isNew ? parent_path(target) : target), false}));
  return std::make_unique<OutputFolder>(path.str(), target, isNew);
}

OutputFolder::OutputFolder(std::string path, std::string target, bool isNew)
    : path(std::move(path)), target(std::move(target)), isNew(isNew),
      root(isNew ? nameTemporaryIn(parent_path(this->target)) : this->target) {}

OutputFolder::~OutputFolder() {
  if (isNew)
    std::ignore = fs::remove_directories(root);
}

bool OutputFolder::isBehindLink(StringRef name) const {
  for (StringRef folder = parent_path(name); !folder.empty(); folder = parent_path(folder))
    if (fs::is_symlink_file(root + "/" + folder))
      return true;
  return false;
}

Error OutputFolder::addFile(StringRef name, StringRef contents) {
  if (isBehindLink(name))
    return fail("{0}/{1}: it is behind a link, where skerry does not write\nGive -o another path.",
                path, name);
  std::shared_ptr<OutputFile> file = SKERRY_TRY(OutputFile::create(
      {path, formatted("{0}/{1}", root, name), nameTemporaryIn(isNew ? parent_path(root) : root),
       /*isDurable=*/!isNew}));
  SKERRY_TRY(file->writeAt(0, contents));
  if (llvm::sys::path::has_parent_path(name))
    addFolder(parent_path(name));
  changes.push_back({name.str(), [file](StringRef) { return file->commit().takeError(); }});
  sizes[name] = contents.size();
  return Error::success();
}

void OutputFolder::addFolder(StringRef name) {
  changes.push_back({name.str(), [this](StringRef entry) {
                       return checkWrite(path, fs::create_directories(entry, true, fs::all_all));
                     }});
}

void OutputFolder::remove(StringRef name) {
  if (isBehindLink(name))
    return;
  sizes.erase(name);
  changes.push_back({name.str(), [this](StringRef entry) {
                       std::error_code cause = fs::remove(entry);
                       bool isNotOurs = cause == std::errc::directory_not_empty ||
                                        cause == std::errc::not_a_directory;
                       return isNotOurs ? Error::success() : checkWrite(path, cause);
                     }});
}

Expected<uint64_t> OutputFolder::commit() {
  if (isNew)
    SKERRY_TRY(checkWrite(path, fs::create_directory(root, /*IgnoreExisting=*/false, fs::all_all)));
  for (const Change &change : changes) {
    std::string entry = root + "/" + change.name;
    SKERRY_TRY(change.apply(entry));
    if (!isNew)
      flushFolder(parent_path(entry));
  }
  if (isNew)
    SKERRY_TRY(checkWrite(path, fs::rename(root, target)));
  uint64_t size = 0;
  for (const auto &entry : sizes)
    size += entry.second;
  return size;
}

} // namespace skerry
