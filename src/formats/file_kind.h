// Tells what a file is, once reading it as a model has failed.
#pragma once

#include "support/error.h"

namespace skerry::formats {

/// If the file or folder that `error` starts by naming is of a kind that users mistake for a model,
/// an error that says what it is. Otherwise `error`.
Error explainByFileKind(Error error);

/// Whether `bytes` are the stub that Git leaves in place of a large file that was not fetched.
bool isLfsPointer(StringRef bytes);

} // namespace skerry::formats
