#include "support/output_file.h"

#include "support/error.h"
#include "support/temporary.h"

#include "llvm/Support/Errno.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Signals.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

namespace skerry {

namespace fs = llvm::sys::fs;

Error OutputBuffer::reserve(uint64_t size) {
  contents.assign(size, '\0');
  return Error::success();
}

Error OutputBuffer::writeAt(uint64_t offset, StringRef bytes) const {
  llvm::copy(bytes, contents.data() + offset);
  return Error::success();
}

Error OutputBuffer::writeText(function_ref<void(llvm::raw_ostream &)> print) {
  llvm::raw_string_ostream stream(contents);
  print(stream);
  return Error::success();
}

Expected<std::unique_ptr<OutputFile>> OutputFile::create(StringRef path) {
  bool exists = fs::exists(path);
  if (path.ends_with("/") || (exists && !fs::is_regular_file(path)))
    return fail("{0}: it is a folder or a device, which skerry does not replace\n"
                "Give -o the name of a file.",
                path);
  std::string target = resolvePath(path);
  // Flushing first matters only if there is an old file that a power cut could lose.
  return create(
      {path.str(), target, nameTemporaryIn(llvm::sys::path::parent_path(target)), exists});
}

Expected<std::unique_ptr<OutputFile>> OutputFile::create(Place place) {
  int descriptor = -1;
  llvm::sys::RemoveFileOnSignal(place.temporary);
  SKERRY_TRY(
      checkWrite(place.path, fs::openFileForWrite(place.temporary, descriptor, fs::CD_CreateNew)));
  // A private file stays private when it is replaced.
  if (llvm::ErrorOr<fs::perms> permissions = fs::getPermissions(place.target))
    fchmod(descriptor, *permissions);
  return std::make_unique<OutputFile>(std::move(place), descriptor);
}

static void dropFromCache(const std::string &path) {
  if (int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK); descriptor >= 0) {
    posix_fadvise(descriptor, 0, 0, POSIX_FADV_DONTNEED);
    close(descriptor);
  }
}

OutputFile::OutputFile(Place place, int descriptor)
    : place(std::move(place)), descriptor(descriptor) {
  // Most of the time of replacing a large file goes to freeing its cached pages.
  constexpr uint64_t kLarge = 4 << 20;
  if (uint64_t size = 0; !fs::file_size(this->place.target, size) && size >= kLarge)
    eviction = std::async(std::launch::async, dropFromCache, this->place.target);
}

OutputFile::~OutputFile() {
  close(descriptor);
  if (!place.temporary.empty()) {
    std::ignore = fs::remove(place.temporary);
    llvm::sys::DontRemoveFileOnSignal(place.temporary);
  }
}

Error OutputFile::reserve(uint64_t size) {
  return checkWrite(place.path, {posix_fallocate(descriptor, 0, static_cast<off_t>(size)),
                                 std::generic_category()});
}

Error OutputFile::writeAt(uint64_t offset, StringRef bytes) const {
  for (StringRef rest = bytes; !rest.empty();) {
    ssize_t written = llvm::sys::RetryAfterSignal(-1, pwrite, descriptor, rest.begin(), rest.size(),
                                                  static_cast<off_t>(offset));
    if (written < 0)
      return checkWrite(place.path, llvm::errnoAsErrorCode());
    rest = rest.drop_front(written);
    offset += written;
  }
  // The disk works while the rest is computed, so that `commit` has little to wait for.
  constexpr uint64_t kWriteBackStep = uint64_t{4} << 20;
  uint64_t before = bytesWritten.fetch_add(bytes.size());
  if (place.isDurable && before / kWriteBackStep != (before + bytes.size()) / kWriteBackStep)
    sync_file_range(descriptor, 0, 0, SYNC_FILE_RANGE_WRITE);
  return Error::success();
}

Error OutputFile::writeText(function_ref<void(llvm::raw_ostream &)> print) {
  llvm::raw_fd_ostream stream(descriptor, /*shouldClose=*/false);
  stream.SetBufferSize(size_t{1} << 20);
  print(stream);
  stream.flush();
  std::error_code cause = stream.error();
  stream.clear_error();
  return checkWrite(place.path, cause);
}

/// A file system that cannot flush says EINVAL.
static std::error_code flush(int descriptor) {
  return fdatasync(descriptor) == 0 || errno == EINVAL ? std::error_code()
                                                       : llvm::errnoAsErrorCode();
}

/// The old contents go first, so the temporary stays until the copy is on the disk.
Error OutputFile::copyOverTarget() {
  int target = -1;
  SKERRY_TRY(checkWrite(place.path, fs::openFileForWrite(place.target, target)));
  llvm::sys::DontRemoveFileOnSignal(place.temporary);
  std::error_code cause = fs::copy_file(place.temporary, target);
  if (!cause)
    cause = flush(target);
  close(target);
  if (cause)
    return fail("{0}: cannot write it: {1}\nMake room, and copy {2} there.", place.path,
                cause.message(), std::exchange(place.temporary, ""));
  return Error::success();
}

Expected<uint64_t> OutputFile::commit() {
  fs::file_status status;
  SKERRY_TRY(checkWrite(place.path, fs::status(descriptor, status)));
  if (place.isDurable)
    SKERRY_TRY(checkWrite(place.path, flush(descriptor)));
  std::error_code cause = fs::rename(place.temporary, place.target);
  // A file that is a mount point can only be written over.
  SKERRY_TRY(cause == std::errc::device_or_resource_busy ? copyOverTarget()
                                                         : checkWrite(place.path, cause));
  return status.getSize();
}

} // namespace skerry
