// Looks up in a SavedModel's debug info which line of Python created a node.
#pragma once

#include "support/llvm.h"

#include <string>
#include <vector>

namespace skerry::formats {

/// For each of `nodes`, as in "name@function", the line of the user's Python that made it, as in
/// "model.py:12". It is empty where the SavedModel in `folder` does not tell.
std::vector<std::string> findPythonLines(StringRef folder, ArrayRef<StringRef> nodes);

} // namespace skerry::formats
