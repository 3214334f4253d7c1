// What a .tflite says beyond its operators, as the IR records it.
#pragma once

#include "dialects/tfl/ops.h"

namespace skerry::tfl {

// On the module.
constexpr llvm::StringLiteral kSchemaVersion = "tfl.schema_version";
constexpr llvm::StringLiteral kDescription = "tfl.description";
constexpr llvm::StringLiteral kMetadata = "tfl.metadata"; // bytes by name
constexpr llvm::StringLiteral kAssociatedFiles =
    "tfl.associated_files"; // pairs of name and contents
// On a function, an argument, and a custom op.
constexpr llvm::StringLiteral kSubgraphName = "tfl.subgraph_name";
constexpr llvm::StringLiteral kDefaultShape = "tfl.default_shape";
constexpr llvm::StringLiteral kCustomVersion = "tfl.version";

/// Whether `module` was read from a .tflite. Its functions are then in the order of the subgraphs.
inline bool isFromTflite(ModuleOp module) { return module->hasAttr(kSchemaVersion); }

using NamedBytes = SmallVector<std::pair<StringRef, StringRef>>;
NamedBytes getMetadata(ModuleOp module);
NamedBytes getAssociatedFiles(ModuleOp module);

/// A location that gives the exact name of each result: `fused<"tensors">["a", "b"]`.
Location makeTensorLocation(MLIRContext *context, ArrayRef<StringRef> names);

/// The name that `value` had in a .tflite, if it came from one.
std::optional<StringRef> findTensorName(Value value);

} // namespace skerry::tfl
