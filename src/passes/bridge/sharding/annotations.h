// Follows a value of a cluster's function to the sharding that the user gave it.
#pragma once

#include "dialects/ir.h"

namespace skerry::bridge {

/// On an argument of a cluster's function: the result that may reuse its buffer.
constexpr llvm::StringLiteral kAliasingOutput = "tf.aliasing_output";

/// The sharding that `op` is annotated with, or null.
StringAttr annotationOf(Operation *op);

/// The nearest annotation on what is computed from `value` element by element, or null.
Expected<StringAttr> findShardingOfUses(Value value, const SymbolTable &symbols);

/// The nearest annotation on what `value` is computed from element by element, or null.
Expected<StringAttr> findShardingOfSource(Value value, const SymbolTable &symbols);

} // namespace skerry::bridge
