// Read-only input files, mapped into memory so that weights need not be copied.
#pragma once

#include "support/llvm.h"

#include "llvm/Support/MemoryBuffer.h"

#include <memory>

namespace skerry {

/// The bytes of a file, mapped if it is large. Whatever views them shares ownership of this.
using InputFile = std::shared_ptr<const llvm::MemoryBuffer>;

Expected<InputFile> openInput(const Twine &path);

/// Lets the system take back the mapped pages under `part`. Reading them again stays valid.
void releasePages(const llvm::MemoryBuffer &file, StringRef part);

} // namespace skerry
