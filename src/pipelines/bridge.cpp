#include "pipelines/bridge.h"

#include "passes/bridge/passes.h"
#include "passes/control/passes.h"
#include "passes/graph/passes.h"
#include "passes/simplify/passes.h"
#include "passes/tpu/passes.h"
#include "pipelines/executor.h"

#include <mlir/Pass/PassRegistry.h>
#include <mlir/Transforms/Passes.h>

namespace skerry {

using namespace bridge;

static void addImportPasses(OpPassManager &passes) {
  OpPassManager &functions = passes.nest<FuncOp>();
  functions.addPass(createCanonicalizeCompileAttributes());
  // Once the nodes are in a row, those that no output needs would run too: the initializers, say.
  functions.addPass(control::createPruneGraphs({.preserved = {"tf.TPUReplicateMetadata"}}));
  functions.addPass(control::createFunctionalizeControlFlow());
  functions.addPass(control::createExecutorToFunctional());
}

static void addSimplifyingPasses(OpPassManager &passes) {
  passes.addPass(graph::createShapeInference());
  passes.addNestedPass<FuncOp>(createCanonicalizerPass());
}

/// Nothing may remove dead ops before this: the metadata of a cluster has no results.
static void addClusterFormingPasses(OpPassManager &passes) {
  passes.addPass(control::createGuaranteeOneUse());
  passes.addPass(graph::createShapeInference());
  passes.addNestedPass<FuncOp>(tpu::createPartitionedOpConversion());
  passes.addNestedPass<FuncOp>(tpu::createReorderReplicatedInputs());
  passes.addNestedPass<FuncOp>(graph::createDecomposeReduceDataset());
  passes.addPass(tpu::createEmbeddingSequencing());
  passes.addPass(createTpuClusterFormation());
}

/// Leaves clusters that are pure functions of tensors, but for their ops for the host.
static void addLiftingPasses(OpPassManager &passes) {
  passes.addPass(createShieldHostOps());
  passes.addPass(control::createControlFlowToRegions());
  passes.addPass(createInlinerPass({}, /*defaultPipelineBuilder=*/nullptr));
  passes.addNestedPass<FuncOp>(control::createDropShapeInvariantInCluster());
  passes.addPass(createCleanUpClusterAttributes());
  passes.addPass(createTpuIdentityPruning());
  addSimplifyingPasses(passes);
  passes.addPass(graph::createInferResourceDevices());
  passes.addPass(simplify::createDecomposeResourceOpsInCluster());
  passes.addPass(tpu::createResourceOpLifting());
  addSimplifyingPasses(passes);
  passes.addPass(createUnshieldHostOps());
}

static void addHostPasses(OpPassManager &passes) {
  passes.addNestedPass<FuncOp>(createHostComputationExpansion());
  passes.addNestedPass<FuncOp>(tpu::createUpdateEmbeddingEnqueueInputs());
  passes.addPass(createMergeControlFlow());
  passes.addPass(createMarkOpsForOutsideCompilation());
  passes.addPass(createExtractHeadTailOutsideCompilation());
  passes.addPass(createExtractOutsideCompilation());
}

void addTpuClusteringPasses(OpPassManager &passes) {
  addImportPasses(passes);
  addClusterFormingPasses(passes);
  addLiftingPasses(passes);
  addHostPasses(passes);
  passes.addNestedPass<FuncOp>(createClusterConstantSinking());
  passes.addPass(createHoistBroadcastRead());
  passes.addPass(createClusterOutlining());
  passes.addPass(tpu::createResourceReadForWrite());
  passes.addPass(createMarkInputOutputAliases());
  passes.addPass(createTpuShardingIdentification());
  passes.addNestedPass<FuncOp>(tpu::createResourcePartitioning());
  passes.addPass(createAnnotateParameterReplication());
  passes.addNestedPass<FuncOp>(tpu::createRewriteEmbeddingOps());
  passes.addPass(createAnnotateDynamicShapeInputs());
}

void addXlaClusteringPasses(OpPassManager &passes) {
  addImportPasses(passes);
  passes.addPass(createXlaValidateInputs());
  passes.addPass(createXlaClusterFormation());
  passes.addNestedPass<FuncOp>(createClusterConstantSinking());
  passes.addPass(createClusterOutlining());
}

void addTpuRuntimePasses(OpPassManager &passes) {
  passes.addPass(createTpuRewrite());
  passes.addPass(createSymbolDCEPass());
  passes.addNestedPass<FuncOp>(tpu::createEmbeddingProgramKey());
  passes.addNestedPass<FuncOp>(createReplicateInvariantOpHoisting());
  passes.addPass(createTpuMergeVariablesWithExecute());
  OpPassManager &functions = passes.nest<FuncOp>();
  functions.addPass(createExtractTpuCopyWithDynamicShape());
  functions.addPass(tpu::createHoistReplicateInvariantWrites());
  functions.addPass(tpu::createColocateCompositeResourceOps());
  passes.addPass(createTpuVariableReformatting());
}

void addXlaRuntimePasses(OpPassManager &passes) {
  passes.addPass(createXlaRewrite());
  passes.addPass(createSymbolDCEPass());
}

/// Leaves the rest of a TF1 graph as it is: only its TPU computations go through the bridge, in a
/// module of their own.
static void addTpuV1Passes(OpPassManager &passes) {
  passes.addNestedPass<FuncOp>(createCanonicalizeCompileAttributes());
  passes.addPass(control::createGuaranteeOneUse());
  passes.addPass(control::createCoarsenTpuIslands());
  passes.addPass(control::createOutlineTpuIslands());
  OpPassManager &outlined = passes.nest<ModuleOp>();
  addTpuClusteringPasses(outlined);
  addTpuRuntimePasses(outlined);
  passes.addPass(control::createInlineTpuIslands());
  passes.addPass(createSymbolDCEPass());
}

namespace {

struct TpuFlags : PassPipelineOptions<TpuFlags> {
  ListOption<std::string> devices{*this, "devices",
                                  llvm::cl::desc("The CPU, TPU_SYSTEM and TPUs of each host")};
};

void addTpuBridge(OpPassManager &passes, const TpuFlags &flags) {
  passes.addPass(createDeclareDevices({.devices = llvm::to_vector(flags.devices)}));
  addTpuClusteringPasses(passes);
  addTpuRuntimePasses(passes);
  addToExecutorV2Passes(passes);
}

void addXlaBridge(OpPassManager &passes) {
  addXlaClusteringPasses(passes);
  addXlaRuntimePasses(passes);
  addToExecutorV2Passes(passes);
}

} // namespace

void registerBridgePipelines() {
  PassPipelineRegistration<>("tf-replicated-clustering-bridge-v1",
                             "Compile the TPU computations of a TF1 graph, and keep the rest",
                             addTpuV1Passes);
  PassPipelineRegistration<>("tf-replicated-clustering-bridge-v2",
                             "Make a function of each TPU computation", addTpuClusteringPasses);
  PassPipelineRegistration<>("tf-non-replicated-clustering-bridge-v2",
                             "Make a cluster of each call that must be compiled",
                             addXlaClusteringPasses);
  PassPipelineRegistration<>("tfrt-lower-cluster-to-runtime-ops-tpu",
                             "Replace TPU clusters by ops that compile and execute them",
                             addTpuRuntimePasses);
  PassPipelineRegistration<>("tfrt-lower-cluster-to-runtime-ops-non-tpu",
                             "Replace clusters by XlaLaunch ops", addXlaRuntimePasses);
  PassPipelineRegistration<TpuFlags>(
      "skerry-tpu-bridge", "From a graph with TPU computations to one that a TPU runtime runs",
      addTpuBridge);
  PassPipelineRegistration<>(
      "skerry-xla-bridge",
      "From a graph with calls that must be compiled to one with XlaLaunch ops", addXlaBridge);
}

} // namespace skerry
