// Prints a model's signatures, with their inputs and outputs.
#pragma once

#include "eval/signature.h"

namespace skerry::tools {

void printSignatures(ArrayRef<Signature> signatures, llvm::raw_ostream &out);

} // namespace skerry::tools
