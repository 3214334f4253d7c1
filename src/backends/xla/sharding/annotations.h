// Follows a value of a cluster's function to the sharding that the user gave it.
#pragma once

#include "dialects/ir.h"

namespace skerry::xla {

/// On an argument of a cluster's function: the result that may reuse its buffer.
constexpr llvm::StringLiteral kAliasingOutput = "tf.aliasing_output";

/// The sharding that `op` is annotated with, or null.
StringAttr annotationOf(Operation *op);

/// For the arguments and results of a function, or null where there is none.
struct Signature {
  SmallVector<Attribute> inputs, outputs;
};

/// The nearest annotation on what is computed from each argument, and on what each result is
/// computed from, element by element.
Expected<Signature> findAnnotations(FuncOp function, SymbolTableCollection &symbols);

} // namespace skerry::xla
