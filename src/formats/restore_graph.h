// Which saved tensor belongs to which variable or table. Names do not tell, so this follows the
// graph that TensorFlow runs to restore a model, which has the same pattern in the TF1 and TF2
// layouts.
#pragma once

#include "formats/graph.h"

namespace skerry::formats {

struct SavedVariable {
  const Node *variable; // a top-level `VarHandleOp` or `VariableV2`
  StringRef key, slice; // as `Checkpoint::read` takes them
};

/// Any other thing with state, such as a mutable table.
struct SavedResource {
  Edge handle;           // in the top-level graph
  StringRef restoringOp; // the type of the node that gets the handle, and then the saved tensors
  SmallVector<StringRef, 2> keys; // of those
};

struct SavedState {
  std::vector<SavedVariable> variables;
  std::vector<SavedResource> resources;
};

bool isVariable(const Node &node);

/// What the node `restoreOp` fills straight from the checkpoint.
Expected<SavedState> findSavedState(const Graph &graph, StringRef restoreOp);

} // namespace skerry::formats
