#include "api/compile.h"

#include "api/refusal.h"
#include "dialects/diagnostics.h"
#include "dialects/tf/ops.h"
#include "dialects/tfl/model_attributes.h"
#include "dialects/tfl/versions.h"
#include "passes/graph/passes.h"
#include "passes/lower/passes.h"
#include "pipelines/pipelines.h"

namespace skerry {

std::unique_ptr<MLIRContext> createContext() {
  DialectRegistry registry;
  registerDialects(registry);
  auto context = std::make_unique<MLIRContext>(registry, MLIRContext::Threading::DISABLED);
  context->printOpOnDiagnostic(false);
  return context;
}

Error runStage(ModuleOp module, function_ref<void(OpPassManager &)> addPasses) {
  PassManager passes(module.getContext());
  passes.enableVerifier(false); // the importers verify, and the tests verify each pass
  addPasses(passes);
  SmallVector<Location, 1> places;
  Error error = captureDiagnostics(module.getContext(), [&] {
    ScopedDiagnosticHandler notePlaces(module.getContext(), [&](Diagnostic &diagnostic) {
      if (diagnostic.getSeverity() == DiagnosticSeverity::Error)
        places.push_back(diagnostic.getLocation());
      return failure(); // which passes it on
    });
    return passes.run(module);
  });
  if (!error)
    return error;
  std::string message = toString(std::move(error));
  if (!StringRef(message).contains('\n')) // MLIR's verifiers give no next step
    message += "\nExport the model again.";
  return llvm::make_error<PassError>(std::move(message), std::move(places));
}

Error inlineCalls(const ImportedModel &model, bool isForLite) {
  SKERRY_TRY(runStage(*model.module, [&](OpPassManager &passes) {
    // Either needs the calls that are about to be inlined.
    passes.addPass(isForLite ? lower::createFuseDetectionStubs()
                             : graph::createNoteCompiledCalls());
    addInliningPasses(passes);
  }));
  return applyCut(*model.module, model.innerCut);
}

Error prepareInlined(ModuleOp module, StringRef folder, bool isForLite) {
  return runStage(module, [&](OpPassManager &passes) {
    addFreezingPasses(passes, folder);
    if (isForLite)
      passes.addNestedPass<FuncOp>(graph::createInferInputShapes());
  });
}

Error prepare(const ImportedModel &model, bool isForLite) {
  if (tfl::isFromTflite(*model.module))
    return Error::success();
  SKERRY_TRY(inlineCalls(model, isForLite));
  return prepareInlined(*model.module, model.folder, isForLite);
}

Error lowerToLite(const ImportedModel &model, lower::Allowances allowed, bool staysFloat) {
  ModuleOp module = *model.module;
  if (tfl::isFromTflite(module)) {
    auto stopAtTfOp = [](Operation *op) {
      return WalkResult(failure(tf::isTfOp(op) && !isa<tf::IfOp>(op)));
    };
    if (!module.walk(stopAtTfOp).wasInterrupted())
      return Error::success();
    SKERRY_TRY(tfl::checkVersionsAreKnown(module));
    return runStage(module, addLowerPasses);
  }
  SKERRY_TRY(runStage(module, addLowerPasses));
  if (auto obstacles = lower::findObstacles(module, allowed); !obstacles.empty())
    return refuse(obstacles, model.folder);
  return runStage(module, [&](OpPassManager &passes) { addOptimizePasses(passes, staysFloat); });
}

} // namespace skerry
