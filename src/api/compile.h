// The stages of compilation, as the commands use them.
#pragma once

#include "import/import.h"
#include "passes/lower/obstacles.h"

#include "mlir/Pass/PassManager.h"

namespace skerry {

/// A context that knows every dialect, and reports errors without the IR.
std::unique_ptr<MLIRContext> createContext();

/// Runs the passes that `addPasses` adds. An error has the place, the cause and a next step.
Error runStage(ModuleOp module, function_ref<void(OpPassManager &)> addPasses);

/// Turns `model` into plain dataflow. One that was read from a .tflite is that already.
/// If it `isForLite`, a function that stands in for an op of the runtime becomes that op.
Error prepare(const ImportedModel &model, bool isForLite = false);

/// Turns prepared IR into `tfl` IR that can be written. That of a .tflite stays as it is, but for
/// `tf` ops that an edit added. `staysFloat` says that the model will not be quantized.
Error lowerToLite(const ImportedModel &model, lower::Allowances allowed, bool staysFloat = false);

} // namespace skerry
