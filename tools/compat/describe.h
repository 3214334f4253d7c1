// Prints what the program knows about its ops and passes, for the scripts that write the manual.
#pragma once

#include "support/llvm.h"

namespace skerry::tools {

/// Returns whether `arguments` are one of these, and prints the answer if so:
///
///   --describe-ops             JSON: the builtins, and the `tf` ops that `convert` has rules for
///   --describe-passes          the title of each family of passes
///   --describe-passes TITLE    the passes of that family
bool describeIfAsked(ArrayRef<StringRef> arguments);

} // namespace skerry::tools
