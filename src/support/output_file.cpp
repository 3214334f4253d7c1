#include "support/output_file.h"

#include "support/error.h"

#include "llvm/ADT/SmallString.h"
#include "llvm/Support/Errno.h"
#include "llvm/Support/Path.h"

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

static Error cannotWrite(StringRef path, std::error_code cause) {
  return fail("{0}: cannot write it: {1}\nChoose a folder that exists, is writable and has room.",
              path, cause.message());
}

Expected<std::unique_ptr<OutputFile>> OutputFile::create(StringRef path) {
  llvm::SmallString<128> target(path);
  if (fs::exists(path)) {
    if (!fs::is_regular_file(path))
      return fail("{0}: it is a folder or a device, which skerry does not replace\n"
                  "Give -o the name of a file.",
                  path);
    if (std::error_code cause = fs::real_path(path, target))
      return cannotWrite(path, cause);
  }
  // Beside the target, since a rename is atomic only within one file system.
  StringRef folder = llvm::sys::path::parent_path(target);
  llvm::SmallString<128> pattern(folder.empty() ? "." : folder);
  llvm::sys::path::append(pattern, ".skerry-%%%%%%%%");
  Expected<fs::TempFile> temporary = fs::TempFile::create(pattern);
  if (!temporary)
    return cannotWrite(path, errorToErrorCode(temporary.takeError()));
  // A private file stays private when it is replaced.
  if (llvm::ErrorOr<fs::perms> permissions = fs::getPermissions(target))
    fchmod(temporary->FD, *permissions);
  return std::make_unique<OutputFile>(path.str(), target.str().str(), std::move(*temporary));
}

OutputFile::~OutputFile() {
  if (!committed)
    consumeError(temporary.discard());
}

Error OutputFile::reserve(uint64_t size) {
  if (int cause = posix_fallocate(temporary.FD, 0, static_cast<off_t>(size)))
    return cannotWrite(path, {cause, std::generic_category()});
  return Error::success();
}

Error OutputFile::writeAt(uint64_t offset, StringRef bytes) const {
  while (!bytes.empty()) {
    ssize_t written = llvm::sys::RetryAfterSignal(-1, pwrite, temporary.FD, bytes.begin(),
                                                  bytes.size(), static_cast<off_t>(offset));
    if (written < 0)
      return cannotWrite(path, llvm::errnoAsErrorCode());
    bytes = bytes.drop_front(written);
    offset += written;
  }
  return Error::success();
}

Error OutputFile::writeText(function_ref<void(llvm::raw_ostream &)> print) {
  llvm::raw_fd_ostream stream(temporary.FD, /*shouldClose=*/false);
  stream.SetBufferSize(size_t{1} << 20);
  print(stream);
  stream.flush();
  std::error_code cause = stream.error();
  stream.clear_error();
  return cause ? cannotWrite(path, cause) : Error::success();
}

Expected<uint64_t> OutputFile::commit() {
  fs::file_status status;
  if (std::error_code cause = fs::status(temporary.FD, status))
    return cannotWrite(path, cause);
  committed = true;
  if (Error error = temporary.keep(target))
    return cannotWrite(path, errorToErrorCode(std::move(error)));
  return status.getSize();
}

} // namespace skerry
