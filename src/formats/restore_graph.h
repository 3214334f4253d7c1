// Which saved tensor belongs to which variable. Names do not tell, so this follows the graph that
// TensorFlow runs to restore a model, which has the same pattern in the TF1 and TF2 layouts.
#pragma once

#include "formats/graph.h"

namespace skerry::formats {

struct SavedVariable {
  const Node *variable; // a top-level `VarHandleOp` or `VariableV2`
  StringRef key, slice; // as `Checkpoint::read` takes them
};

bool isVariable(const Node &node);

/// The variables that the node `restoreOp` assigns straight from the checkpoint.
Expected<std::vector<SavedVariable>> findSavedVariables(const Graph &graph, StringRef restoreOp);

} // namespace skerry::formats
