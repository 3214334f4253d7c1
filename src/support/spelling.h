// Suggests the intended name for a misspelled one, for error messages.
#pragma once

#include "support/llvm.h"

#include <string>

namespace skerry {

/// " (did you mean 'x'?)" if one of `names` is close to `typed`, and otherwise nothing.
std::string suggest(StringRef typed, ArrayRef<StringRef> names);
std::string suggest(StringRef typed, ArrayRef<std::string> names);

} // namespace skerry
