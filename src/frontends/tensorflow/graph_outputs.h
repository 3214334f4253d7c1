// Infers the outputs of a bare graph, which does not state them: they are the tensors that nothing
// reads, apart from bookkeeping.
#pragma once

#include "frontends/selection.h"
#include "frontends/tensorflow/module_importer.h"

namespace skerry {

inline bool isPlaceholder(const formats::Node &node) {
  return node.op == "Placeholder" || node.op == "PlaceholderV2";
}

bool isStringPlaceholder(const formats::Node &node);

/// The tensors that depend on a placeholder, a reader or one of `inputs`, and that nothing reads,
/// in the order of the file.
Expected<std::vector<std::string>> findOutputs(ModuleImporter &importer,
                                               ArrayRef<InputChoice> inputs);

} // namespace skerry
