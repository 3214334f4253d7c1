#include "compat/pipelines/executor.h"

#include "backends/tensorflow/graph/passes.h"
#include "backends/xla/passes.h"
#include "compat/islands/passes.h"

#include "mlir/Transforms/Passes.h"

namespace skerry {

static void addSingleIslandPasses(OpPassManager &passes) {
  passes.addNestedPass<FuncOp>(xla::createReplicaIdToDeviceOrdinal());
  passes.addPass(tensorflow::createRegionsToFunctional());
  passes.addNestedPass<FuncOp>(tensorflow::createFunctionalToExecutor());
}

static void addFinalPasses(OpPassManager &passes) {
  passes.addNestedPass<FuncOp>(xla::createTpuDevicePropagation());
  passes.addNestedPass<FuncOp>(xla::createTpuColocateSplits());
  passes.addPass(createSymbolDCEPass());
  passes.addPass(compat::createVerifyForExport());
}

/// Unlike the second version, this keeps the control edges that the functions' own graphs have.
static void addToExecutorV1Passes(OpPassManager &passes) {
  addSingleIslandPasses(passes);
  passes.addPass(tensorflow::createBreakUpIslands());
  auto flatten = [&](std::unique_ptr<Pass> pass) {
    passes.addNestedPass<FuncOp>(std::move(pass));
    passes.addPass(tensorflow::createBreakUpIslands());
  };
  flatten(xla::createReplicateToIslands());
  flatten(xla::createParallelExecuteToIslands());
  flatten(xla::createLaunchToDeviceAttribute());
  addFinalPasses(passes);
}

void addToExecutorV2Passes(OpPassManager &passes) {
  addSingleIslandPasses(passes);
  passes.addPass(compat::createSplitIntoIslandPerOp());
  OpPassManager &functions = passes.nest<FuncOp>();
  functions.addPass(xla::createReplicateToIslands({.keepsIslands = false}));
  functions.addPass(xla::createParallelExecuteToIslands({.keepsIslands = false}));
  functions.addPass(xla::createLaunchToDeviceAttribute({.keepsIslands = false}));
  passes.addPass(compat::createUpdateControlDependencies());
  passes.addNestedPass<FuncOp>(compat::createPruneGraphs());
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
