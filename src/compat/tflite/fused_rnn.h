// The runtime's ops that run a whole recurrent layer.
#pragma once

#include "dialects/ir.h"

namespace skerry::compat {

/// If `op` is one that TF1's op hints made of a recurrent layer, replaces it by the fused op.
void fuseHintedRnn(Operation *op);

/// Whether `function` is a Keras LSTM layer whose callers want no more than the fused op gives.
bool isFusableLstm(FuncOp function, ArrayRef<Operation *> callers);

/// Emits the fused op for such a function on its arguments, and returns the function's results.
/// Unlike the layer, the op keeps its state from one run of the model to the next.
SmallVector<Value> emitFusedLstm(FuncOp function, float cellClip, OpBuilder &builder);

/// Why the types of such a function do not suit the fused op, if they do not.
Error checkLstmTypes(FuncOp function);

} // namespace skerry::compat
