// The stages that a model goes through, as lists of passes.
#pragma once

#include "dialects/ir.h"

#include "mlir/Pass/PassManager.h"

namespace skerry {

/// Turns what TensorFlow saved into plain dataflow: structured control flow, calls inlined,
/// read-only variables frozen, shapes inferred and constants folded. Tables may read the assets in
/// `folder`.
void addPreparePasses(OpPassManager &passes, StringRef folder);

/// Turns prepared `tf` IR into `tfl` IR. Ops that have no lowering stay.
void addLowerPasses(OpPassManager &passes);

/// Makes `tfl` IR faster to run. With `staysFloat`, also in ways that would harm its quantization.
void addOptimizePasses(OpPassManager &passes, bool staysFloat);

/// All dialects that a model's IR may use.
void registerDialects(DialectRegistry &registry);

/// Gives every pass and stage its command-line flag.
void registerPasses();

/// Turns prepared `tf` IR into graphs of one op to an island, with functions for control flow. With
/// `isFrozen`, the signatures need no initializer to have run.
void addGraphPasses(OpPassManager &passes, bool isFrozen);

} // namespace skerry
