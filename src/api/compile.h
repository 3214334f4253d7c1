// The stages of compilation, as the commands use them.
#pragma once

#include "backends/tflite/legalize/obstacles.h"
#include "frontends/import.h"

#include "mlir/Pass/PassManager.h"

namespace skerry {

/// A context that knows every dialect, and reports errors without the IR.
std::unique_ptr<MLIRContext> createContext();

/// The error of a pass. The text has the first place, the cause and a next step.
struct PassError : llvm::ErrorInfo<PassError> {
  PassError(std::string text, SmallVector<Location, 1> places)
      : text(std::move(text)), places(std::move(places)) {}

  void log(llvm::raw_ostream &stream) const override { stream << text; }
  std::error_code convertToErrorCode() const override { return llvm::inconvertibleErrorCode(); }

  static inline char ID; // NOLINT(readability-identifier-naming): LLVM's name

  std::string text;
  SmallVector<Location, 1> places; // valid as long as the context is
};

/// Runs the passes that `addPasses` adds. An error is a `PassError`.
Error runStage(ModuleOp module, function_ref<void(OpPassManager &)> addPasses);

/// Turns `model` into plain dataflow. One that was read from a .tflite is that already.
/// If it `isForLite`, a function that stands in for an op of the runtime becomes that op, and
/// inputs of unknown rank get the shapes that their users tell.
Error prepareModel(const ImportedModel &model, bool isForLite = false);

/// `prepareModel` for a model that is to become a .tflite, with static shapes if its target needs
/// them. Gives the inputs whose dynamic batch became 1.
Expected<std::vector<std::string>> prepareForTarget(const ImportedModel &model);

/// Gives a prepared `module` static shapes, and returns the inputs whose dynamic batch became 1.
Expected<std::vector<std::string>> makeStatic(ModuleOp module);

/// The two halves of `prepareModel`. The first also makes the model's inner cut, and the second may
/// work on a copy of its module.
Error inlineCalls(const ImportedModel &model, bool isForLite);
Error prepareInlined(const ImportedModel &model, ModuleOp module, bool isForLite);

/// Replaces the ops of `tf` and `tfl` that wrap one of StableHLO by ordinary `tf` ops.
Error unwrapStablehlo(ModuleOp module);

/// The ops in all functions, without constants and terminators.
size_t countOps(ModuleOp module);

/// Turns prepared IR into `tfl` IR that can be written. That of a .tflite stays as it is, but for
/// `tf` ops that an edit added. `staysFloat` says that the model will not be quantized.
Error lowerToLite(const ImportedModel &model, legalize::Allowances allowed,
                  bool staysFloat = false);

} // namespace skerry
