#pragma once

#include "support/llvm.h"

namespace skerry::tools {

/// `words` are the arguments after the command's name.
Error runConvert(ArrayRef<StringRef> words);
Error runRun(ArrayRef<StringRef> words);
Error runVerify(ArrayRef<StringRef> words);

} // namespace skerry::tools
