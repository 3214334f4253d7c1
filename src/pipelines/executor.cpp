#include "pipelines/executor.h"

#include "passes/bridge/passes.h"
#include "passes/control/passes.h"

#include "mlir/Transforms/Passes.h"

namespace skerry {

using namespace control;

static void addSingleIslandPasses(OpPassManager &passes) {
  passes.addNestedPass<FuncOp>(bridge::createReplicaIdToDeviceOrdinal());
  passes.addPass(createRegionsToFunctional());
  passes.addNestedPass<FuncOp>(createFunctionalToExecutor());
}

static void addFinalPasses(OpPassManager &passes) {
  passes.addNestedPass<FuncOp>(bridge::createTpuDevicePropagation());
  passes.addNestedPass<FuncOp>(bridge::createTpuColocateSplits());
  passes.addPass(createSymbolDCEPass());
  passes.addPass(createVerifyForExport());
}

void addToExecutorV1Passes(OpPassManager &passes) {
  addSingleIslandPasses(passes);
  passes.addPass(createBreakUpIslands());
  auto flatten = [&](std::unique_ptr<Pass> pass) {
    passes.addNestedPass<FuncOp>(std::move(pass));
    passes.addPass(createBreakUpIslands());
  };
  flatten(createReplicateToIslands());
  flatten(createParallelExecuteToIslands());
  flatten(createLaunchToDeviceAttribute());
  addFinalPasses(passes);
}

void addToExecutorV2Passes(OpPassManager &passes) {
  addSingleIslandPasses(passes);
  passes.addPass(createSplitIntoIslandPerOp());
  OpPassManager &functions = passes.nest<FuncOp>();
  functions.addPass(createReplicateToIslands({.keepsIslands = false}));
  functions.addPass(createParallelExecuteToIslands({.keepsIslands = false}));
  functions.addPass(createLaunchToDeviceAttribute({.keepsIslands = false}));
  passes.addPass(createUpdateControlDependencies());
  passes.addNestedPass<FuncOp>(createPruneGraphs());
  addFinalPasses(passes);
}

void registerExecutorPipelines() {
  PassPipelineRegistration<>("tf-dialect-to-executor-v1",
                             "Make graphs for export, keeping control edges",
                             addToExecutorV1Passes);
  PassPipelineRegistration<>("tf-dialect-to-executor-v2",
                             "Make graphs for export, deriving control edges",
                             addToExecutorV2Passes);
}

} // namespace skerry
