// The stages that a model goes through, as lists of passes.
#pragma once

#include "dialects/ir.h"

#include "mlir/Pass/PassManager.h"

namespace skerry {

/// These two turn what TensorFlow saved into plain dataflow. The first structures control flow and
/// inlines calls. The second freezes read-only variables, infers shapes and folds constants; its
/// tables may read the assets in `folder`.
void addInliningPasses(OpPassManager &passes);
void addFreezingPasses(OpPassManager &passes, StringRef folder);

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
