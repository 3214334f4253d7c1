// The workarounds of `tfl-guard-sizes`. They emit `tf` ops, which that pass lowers in the end.
#pragma once

#include "backends/tflite/optimize/sizes/empty_tensors.h"
#include "backends/tflite/optimize/values.h"

namespace skerry::optimize {

using Guards = OpFunctions<Outcome, Emitter>;

void addReductionGuards(Guards &guards, const EmptyTensors &empties);
void addVariableGuards(Guards &guards);
void addWindowGuards(Guards &guards);

/// Puts each op whose kernel fails on an empty operand into a conditional that skips it then.
/// Returns whether there was one.
bool skipEmptyOperands(FuncOp function, EmptyTensors &empties);

} // namespace skerry::optimize
