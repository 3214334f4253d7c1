#include "support/output_file.h"

#include "support/error.h"
#include "support/temporary.h"

#include "llvm/ADT/SmallString.h"
#include "llvm/Support/Errno.h"
#include "llvm/Support/FileSystem.h"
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
  llvm::SmallString<128> target(path);
  if (fs::exists(path)) {
    if (!fs::is_regular_file(path))
      return fail("{0}: it is a folder or a device, which skerry does not replace\n"
                  "Give -o the name of a file.",
                  path);
    SKERRY_TRY(checkWrite(path, fs::real_path(path, target)));
  }

  std::string temporary = nameTemporaryBeside(target);
  int descriptor = -1;
  llvm::sys::RemoveFileOnSignal(temporary);
  SKERRY_TRY(checkWrite(path, fs::openFileForWrite(temporary, descriptor, fs::CD_CreateNew)));
  // A private file stays private when it is replaced.
  if (llvm::ErrorOr<fs::perms> permissions = fs::getPermissions(target))
    fchmod(descriptor, *permissions);
  return std::make_unique<OutputFile>(path.str(), target.str().str(), temporary, descriptor);
}

OutputFile::~OutputFile() {
  close(descriptor);
  std::ignore = fs::remove(temporary);
  llvm::sys::DontRemoveFileOnSignal(temporary);
}

Error OutputFile::reserve(uint64_t size) {
  return checkWrite(
      path, {posix_fallocate(descriptor, 0, static_cast<off_t>(size)), std::generic_category()});
}

Error OutputFile::writeAt(uint64_t offset, StringRef bytes) const {
  while (!bytes.empty()) {
    ssize_t written = llvm::sys::RetryAfterSignal(-1, pwrite, descriptor, bytes.begin(),
                                                  bytes.size(), static_cast<off_t>(offset));
    if (written < 0)
      return checkWrite(path, llvm::errnoAsErrorCode());
    bytes = bytes.drop_front(written);
    offset += written;
  }
  return Error::success();
}

Error OutputFile::writeText(function_ref<void(llvm::raw_ostream &)> print) {
  llvm::raw_fd_ostream stream(descriptor, /*shouldClose=*/false);
  stream.SetBufferSize(size_t{1} << 20);
  print(stream);
  stream.flush();
  std::error_code cause = stream.error();
  stream.clear_error();
  return checkWrite(path, cause);
}

Expected<uint64_t> OutputFile::commit() {
  fs::file_status status;
  SKERRY_TRY(checkWrite(path, fs::status(descriptor, status)));
  if (fs::rename(temporary, target)) // a file that is a mount point can only be written over
    SKERRY_TRY(checkWrite(path, fs::copy_file(temporary, target)));
  return status.getSize();
}

} // namespace skerry
