#include "support/input_file.h"

#include "support/error.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Process.h"

#include <sys/mman.h>

namespace skerry {

Expected<InputFile> openInput(const Twine &path) {
  // An archive can put pipes and devices among a model's files, and reading one may never end. A
  // shell passes its pipes under /dev.
  bool isSpecial = false;
  if (!llvm::sys::fs::is_other(path, isSpecial) && isSpecial && !path.str().starts_with("/dev/"))
    return fail("{0}: it is a pipe or a device\nPut a file in its place.", path.str());

  auto buffer = llvm::MemoryBuffer::getFile(path, /*IsText=*/false,
                                            /*RequiresNullTerminator=*/false);
  if (!buffer)
    return fail("{0}: cannot read it: {1}\nCheck the path and its permissions.", path.str(),
                buffer.getError().message());
  return InputFile(std::move(*buffer));
}

void releasePages(const llvm::MemoryBuffer &file, StringRef part) {
  // Below this size the system call costs more than the memory is worth.
  constexpr size_t kSmallest = size_t{256} << 10;
  if (file.getBufferKind() != llvm::MemoryBuffer::MemoryBuffer_MMap || part.size() < kSmallest)
    return;
  llvm::Align page(llvm::sys::Process::getPageSizeEstimate());
  StringRef pages = part.drop_front(llvm::offsetToAlignedAddr(part.data(), page));
  madvise(const_cast<char *>(pages.begin()), llvm::alignDown(pages.size(), page.value()),
          MADV_DONTNEED);
}

} // namespace skerry
