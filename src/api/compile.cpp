#include "api/compile.h"

#include "api/refusal.h"
#include "api/static_shapes.h"
#include "backends/tensorflow/graph/passes.h"
#include "backends/tflite/devices/passes.h"
#include "backends/tflite/legalize/passes.h"
#include "backends/tflite/pipeline.h"
#include "dialects/diagnostics.h"
#include "dialects/tf/ops.h"
#include "dialects/tfl/model_attributes.h"
#include "dialects/tfl/versions.h"
#include "frontends/stablehlo/passes.h"
#include "prepare/dialects.h"
#include "prepare/passes.h"
#include "prepare/pipeline.h"
#include "targets/target.h"

#include "mlir/IR/Verifier.h"
#include "mlir/Pass/PassInstrumentation.h"

namespace skerry {

namespace {

#ifdef NDEBUG
constexpr bool kHasAssertions = false;
#else
constexpr bool kHasAssertions = true;
#endif

Error verifyIr(Operation *op) {
  return captureDiagnostics(op->getContext(), [&] { return mlir::verify(op); });
}

/// Aborts if a pass leaves invalid IR. The pass manager's own verifier would report that as an
/// ordinary error, which looks like a refusal of the input.
struct AssertValidIr : PassInstrumentation {
  void runAfterPass(Pass *pass, Operation *op) override {
    if (Error error = verifyIr(op))
      llvm::reportFatalInternalError(pass->getName() +
                                     " left invalid IR: " + toString(std::move(error)));
  }
};

} // namespace

std::unique_ptr<MLIRContext> createContext() {
  DialectRegistry registry;
  registerDialects(registry);
  auto context = std::make_unique<MLIRContext>(registry, MLIRContext::Threading::DISABLED);
  context->disableMultithreading(); // the constructor leaves the locks on types and attributes on
  context->printOpOnDiagnostic(false);
  return context;
}

Error runStage(ModuleOp module, function_ref<void(OpPassManager &)> addPasses) {
  PassManager passes(module.getContext());
  passes.enableVerifier(false);
  // A malformed model can be imported as invalid IR, for which no pass is to blame.
  if (kHasAssertions && !llvm::errorToBool(verifyIr(module)))
    passes.addInstrumentation(std::make_unique<AssertValidIr>());
  addPasses(passes);
  SmallVector<Location, 1> places;
  bool isReadyForUser = false;
  Error error = captureDiagnostics(module.getContext(), [&] {
    ScopedDiagnosticHandler notePlaces(module.getContext(), [&](Diagnostic &diagnostic) {
      if (isVerbatim(diagnostic))
        isReadyForUser = true;
      else if (diagnostic.getSeverity() == DiagnosticSeverity::Error)
        places.push_back(diagnostic.getLocation());
      return failure(); // which passes it on
    });
    return passes.run(module);
  });
  if (!error)
    return error;
  std::string message = toString(std::move(error));
  if (!isReadyForUser && !StringRef(message).contains('\n')) // MLIR's verifiers give no next step
    message += "\nExport the model again.";
  return llvm::make_error<PassError>(std::move(message), std::move(places));
}

Error inlineCalls(const ImportedModel &model, bool isForLite) {
  bool hasStablehlo = stablehlo::prepareForStablehlo(*model.module);
  SKERRY_TRY(runStage(*model.module, [&](OpPassManager &passes) {
    if (hasStablehlo && !model.keepsXlaCalls)
      passes.addPass(stablehlo::createExpandXlaCalls());
    // Either needs the calls that are about to be inlined.
    passes.addPass(isForLite ? legalize::createFuseDetectionStubs()
                             : tensorflow::createNoteCompiledCalls());
    addInliningPasses(passes);
    if (hasStablehlo) {
      passes.addNestedPass<FuncOp>(stablehlo::createLowerStablehlo());
      passes.addNestedPass<FuncOp>(prepare::createRaiseIdioms());
    }
  }));
  return applyCut(*model.module, model.innerCut);
}

Error prepareInlined(const ImportedModel &model, ModuleOp module, bool isForLite) {
  SKERRY_TRY(runStage(module, [&](OpPassManager &passes) {
    addFreezingPasses(passes, model.folder);
    if (isForLite)
      passes.addNestedPass<FuncOp>(prepare::createInferInputShapes());
    if (model.hasChannelsLast)
      passes.addPass(prepare::createMoveChannelsLast());
  }));
  return model.keepsXlaCalls ? Error::success() : unwrapStablehlo(module);
}

Error unwrapStablehlo(ModuleOp module) {
  if (!stablehlo::prepareForWrappers(module))
    return Error::success();
  return runStage(module, [&](OpPassManager &passes) {
    passes.addPass(stablehlo::createUnwrap());
    if (!tfl::isFromTflite(module))
      passes.addNestedPass<FuncOp>(prepare::createFoldConstants());
  });
}

Error prepareModel(const ImportedModel &model, bool isForLite) {
  if (tfl::isFromTflite(*model.module))
    return Error::success();
  SKERRY_TRY(inlineCalls(model, isForLite));
  return prepareInlined(model, *model.module, isForLite);
}

Expected<std::vector<std::string>> prepareForTarget(const ImportedModel &model) {
  ModuleOp module = *model.module;
  SKERRY_TRY(prepareModel(model, /*isForLite=*/true));
  return Target::of(module).kernels ? makeStatic(module) : std::vector<std::string>();
}

Expected<std::vector<std::string>> makeStatic(ModuleOp module) {
  std::vector<std::string> fixed = SKERRY_TRY(fixBatches(module));
  SKERRY_TRY(tfl::isFromTflite(module)
                 ? inferLiteShapes(module)
                 : runStage(module, [](OpPassManager &passes) {
                     passes.addNestedPass<FuncOp>(prepare::createFoldConstants());
                   }));
  return fixed;
}

size_t countOps(ModuleOp module) {
  size_t count = 0;
  for (auto function : module.getOps<FuncOp>())
    function.getBody().walk([&](Operation *op) {
      count += !op->hasTrait<OpTrait::ConstantLike>() && !op->hasTrait<OpTrait::IsTerminator>();
    });
  return count;
}

Error lowerToLite(const ImportedModel &model, legalize::Allowances allowed, bool staysFloat) {
  ModuleOp module = *model.module;
  SKERRY_TRY(checkTarget(module));
  if (tfl::isFromTflite(module)) {
    if (!staysFloat) // these operators have no integer kernels
      SKERRY_TRY(unwrapStablehlo(module));
    auto stopAtTfOp = [](Operation *op) {
      return WalkResult(failure(tf::isTfOp(op) && !isa<tf::IfOp>(op)));
    };
    bool hasTfOps = module.walk(stopAtTfOp).wasInterrupted();
    if (!hasTfOps && !Target::of(module).kernels && findRuntime(module).empty())
      return Error::success();
    SKERRY_TRY(tfl::checkVersionsAreKnown(module));
    return runStage(module, [&](OpPassManager &passes) {
      if (hasTfOps)
        addLowerPasses(passes);
      passes.addNestedPass<FuncOp>(devices::createReplaceOperators());
    });
  }
  SKERRY_TRY(runStage(module, addLowerPasses));
  if (auto obstacles = legalize::findObstacles(module, allowed); !obstacles.empty())
    return refuse(obstacles, model.folder);
  return runStage(module, [&](OpPassManager &passes) { addOptimizePasses(passes, staysFloat); });
}

} // namespace skerry
