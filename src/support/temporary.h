// What output files and output folders share.
#pragma once

#include "support/llvm.h"

#include <string>
#include <system_error>

namespace skerry {

/// A fresh path beside `target`, since a rename is atomic only within one file system.
std::string nameTemporaryBeside(StringRef target);

/// The error for a write to `path` that ended with `cause`, if that is one.
Error checkWrite(StringRef path, std::error_code cause);

} // namespace skerry
