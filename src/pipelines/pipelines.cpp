#include "pipelines/pipelines.h"

#include "dialects/mhlo/attributes.h"
#include "dialects/quantfork/ops.h"
#include "dialects/tf_device/ops.h"
#include "dialects/tf_executor/ops.h"
#include "dialects/tf_saved_model/ops.h"
#include "eval/evaluate.h"
#include "passes/bridge/passes.h"
#include "passes/control/passes.h"
#include "passes/graph/passes.h"
#include "passes/lite/passes.h"
#include "passes/lower/passes.h"
#include "passes/quant/passes.h"
#include "passes/serving/passes.h"
#include "passes/simplify/canonicalize.h"
#include "passes/simplify/passes.h"
#include "passes/tpu/passes.h"
#include "pipelines/bridge.h"
#include "pipelines/executor.h"
#include "pipelines/simplification.h"
#include "shapes/verifiers.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/Extensions/InlinerExtension.h"
#include "mlir/Dialect/Quant/IR/Quant.h"
#include "mlir/Transforms/Passes.h"

namespace skerry {

void addInliningPasses(OpPassManager &passes) {
  passes.addNestedPass<FuncOp>(control::createFunctionalizeControlFlow());
  passes.addNestedPass<FuncOp>(control::createExecutorToFunctional());
  passes.addPass(control::createControlFlowToRegions());
  passes.addPass(graph::createStripNoinline());
  passes.addPass(control::createInlineCalls());
}

void addFreezingPasses(OpPassManager &passes, StringRef folder) {
  passes.addNestedPass<FuncOp>(graph::createReferencesToResources());
  // Before freezing, since a loop may carry a variable's handle, and a dead branch may write to it.
  passes.addNestedPass<FuncOp>(control::createSimplifyControlFlow());
  passes.addNestedPass<FuncOp>(graph::createTensorArraysToLists());
  passes.addNestedPass<FuncOp>(graph::createStacksToLists());
  passes.addPass(graph::createSimplifyInitializer({.folder = folder.str()}));
  passes.addPass(graph::createLiftVariables());
  passes.addPass(graph::createOptimizeGlobalTensors());
  passes.addPass(graph::createFreezeGlobalTensors({.allowMutable = true}));
  passes.addNestedPass<FuncOp>(graph::createFoldConstants());
  passes.addPass(graph::createCheckRestored());
}

void addLowerPasses(OpPassManager &passes) {
  passes.addPass(graph::createNameAnonymousVariables());
  passes.addPass(lower::createUnfreezeMutableGlobalTensors());
  passes.addPass(lower::createLegalizeHashtables({.staticOnly = true}));
  OpPassManager &functions = passes.nest<FuncOp>();
  functions.addPass(lower::createCaseToIf());
  functions.addPass(lower::createLowerTensorLists());
  functions.addPass(lower::createIdentifyDilatedConv());
  functions.addPass(lower::createDecomposeTf());
  functions.addPass(control::createSimplifyControlFlow());
  functions.addPass(graph::createFoldConstants());
  functions.addPass(lower::createGuardLoops());
  functions.addPass(lower::createLowerTf());
}

void addOptimizePasses(OpPassManager &passes, bool staysFloat) {
  passes.addNestedPass<FuncOp>(lite::createOptimize({.mergesConstants = false}));
  passes.addNestedPass<FuncOp>(lite::createSkipUnreadWork());
  if (staysFloat)
    passes.addNestedPass<FuncOp>(lite::createTuneFloatKernels());
  passes.addNestedPass<FuncOp>(lite::createGuardSizes());
  passes.addNestedPass<FuncOp>(lite::createAvoidKernelFaults({.hasFinalTypes = staysFloat}));
  passes.addNestedPass<FuncOp>(createCSEPass());
  passes.addPass(lower::createOutlineControlFlow());
  passes.addPass(lower::createInsertCallOnce());
  if (staysFloat) // otherwise it follows quantization
    passes.addNestedPass<FuncOp>(lite::createProtectSharedBuffers());
  passes.addNestedPass<FuncOp>(lower::createRuntimeVerify());
}

void addGraphPasses(OpPassManager &passes, bool isFrozen) {
  passes.addPass(lower::createUnfreezeMutableGlobalTensors());
  if (isFrozen)
    passes.addPass(graph::createInlineInitializers());
  passes.addNestedPass<FuncOp>(simplify::createOptimize());
  passes.addNestedPass<FuncOp>(graph::createUngroupConvolutions());
  passes.addNestedPass<FuncOp>(createCSEPass());
  passes.addPass(graph::createRestoreCompiledCalls());
  passes.addPass(control::createRegionsToFunctional());
  passes.addNestedPass<FuncOp>(control::createFunctionalToExecutor());
  passes.addPass(control::createBreakUpIslands());
}

void registerDialects(DialectRegistry &registry) {
  registry.insert<arith::ArithDialect, func::FuncDialect, tf::TfDialect, tf_type::TfTypeDialect,
                  tf_executor::TfExecutorDialect, tf_saved_model::TfSavedModelDialect,
                  tf_device::TfDeviceDialect, tfl::TflDialect, quant::QuantDialect,
                  quantfork::QuantforkDialect, mhlo::MhloDialect>();
  func::registerInlinerExtension(registry);
  registerFolding(registry);
  simplify::registerCanonicalForms(registry);
  registerShapeVerifiers(registry);
  lite::registerCanonicalForms(registry);
}

void registerPasses() {
  simplify::registerPasses();
  control::registerPasses();
  graph::registerPasses();
  lower::registerPasses();
  lite::registerPasses();
  quantize::registerPasses();
  tpu::registerPasses();
  bridge::registerPasses();
  serving::registerPasses();
  registerCanonicalizerPass();
  registerCSEPass();
  registerInlinerPass();
  registerLoopInvariantCodeMotionPass();
  registerSymbolDCEPass();
  registerSimplificationPipelines();
  registerBridgePipelines();
  registerExecutorPipelines();
  PassPipelineRegistration<>("skerry-prepare", "The first stage of `convert`",
                             [](OpPassManager &passes) {
                               addInliningPasses(passes);
                               addFreezingPasses(passes, "");
                             });
  PassPipelineRegistration<>("skerry-lower", "The second stage of `convert`", addLowerPasses);
  PassPipelineRegistration<>(
      "skerry-optimize", "The third stage of `convert`",
      [](OpPassManager &passes) { addOptimizePasses(passes, /*staysFloat=*/true); });
}

} // namespace skerry
