#include "api/compile.h"

#include "api/unsupported_ops.h"
#include "dialects/diagnostics.h"
#include "dialects/tf/ops.h"
#include "dialects/tfl/model_attributes.h"
#include "dialects/tfl/versions.h"
#include "formats/python_lines.h"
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
  Error error = captureDiagnostics(module.getContext(), [&] { return passes.run(module); });
  if (!error)
    return error;
  // MLIR's verifiers give no next step.
  std::string message = toString(std::move(error));
  return fail("{0}{1}", message,
              StringRef(message).contains('\n') ? "" : "\nExport the model again.");
}

Error prepare(const ImportedModel &model, bool isForLite) {
  if (tfl::isFromTflite(*model.module))
    return Error::success();
  return runStage(*model.module, [&](OpPassManager &passes) {
    if (isForLite) // before the stubs are inlined
      passes.addPass(lower::createFuseDetectionStubs());
    addPreparePasses(passes, model.folder);
  });
}

static Error refuse(std::vector<lower::Obstacle> obstacles, StringRef folder) {
  std::vector<std::string> lines(obstacles.size());
  if (!folder.empty())
    lines = formats::findPythonLines(
        folder, llvm::map_to_vector(obstacles, std::mem_fn(&lower::Obstacle::node)));
  std::vector<UnsupportedOp> ops;
  for (auto [obstacle, line] : llvm::zip(obstacles, lines)) {
    if (!line.empty())
      obstacle.place += ", " + line;
    ops.push_back(
        {obstacle.opType, obstacle.reason, obstacle.place, obstacle.count, obstacle.isCustom});
  }
  return llvm::make_error<UnsupportedOpsError>(toString(lower::refuse(obstacles)), std::move(ops));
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
    return refuse(std::move(obstacles), model.folder);
  return runStage(module, [&](OpPassManager &passes) { addOptimizePasses(passes, staysFloat); });
}

} // namespace skerry
