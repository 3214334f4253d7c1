// The facts that families.ops states about `tf` ops, so that no pass has to read an op's name.
#pragma once

#include "dialects/table/op_spec.h"

namespace skerry::tf {

enum class Family : uint8_t {
  None,
  List,              // makes or uses a TensorList
  Dataset,           // makes or uses a tf.data dataset
  Embedding,         // works on a TPU's embedding engine
  EmbeddingInput,    // sends a batch to that engine
  TableReference,    // makes or uses the TF1 reference to a table
  VariableReference, // uses the TF1 reference to a variable
};

Family familyOf(Operation *op);

/// Whether `op` exists for XLA, which therefore compiles it.
bool isXlaOp(Operation *op);

/// The op that does to a resource handle what `op` does to a TF1 reference, if `op` is of `family`.
/// Otherwise null.
const OpSpec *findResourceForm(Operation *op, Family family);

} // namespace skerry::tf
