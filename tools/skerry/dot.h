// Prints a model's graph in Graphviz's DOT language.
#pragma once

#include "api/outline.h"

namespace skerry::tools {

/// Prints `outline` in the language of Graphviz.
void printDot(const Outline &outline, llvm::raw_ostream &out);

} // namespace skerry::tools
