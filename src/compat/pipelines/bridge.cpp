#include "compat/pipelines/bridge.h"

#include "backends/xla/passes.h"
#include "compat/control_flow/passes.h"
#include "compat/decompose/passes.h"
#include "compat/graph/passes.h"
#include "compat/islands/passes.h"
#include "compat/pipelines/executor.h"
#include "compat/shapes/passes.h"
#include "prepare/passes.h"

#include <mlir/Pass/PassManager.h>
#include <mlir/Pass/PassRegistry.h>
#include <mlir/Transforms/Passes.h>

namespace skerry {

static void addImportPasses(OpPassManager &passes) {
  OpPassManager &functions = passes.nest<FuncOp>();
  functions.addPass(xla::createCanonicalizeCompileAttributes());
  // Once the graph is a sequence, nodes that no output needs would run too, such as initializers.
  functions.addPass(compat::createPruneGraphs({.preserved = {"tf.TPUReplicateMetadata"}}));
  functions.addPass(prepare::createFunctionalizeControlFlow());
  functions.addPass(prepare::createExecutorToFunctional());
}

static void addSimplifyingPasses(OpPassManager &passes) {
  passes.addPass(compat::createShapeInference());
  passes.addNestedPass<FuncOp>(createCanonicalizerPass());
}

/// Nothing may remove dead ops before this: the metadata of a cluster has no results.
static void addClusterFormingPasses(OpPassManager &passes) {
  passes.addPass(compat::createGuaranteeOneUse());
  passes.addPass(compat::createShapeInference());
  passes.addNestedPass<FuncOp>(xla::createPartitionedOpConversion());
  passes.addNestedPass<FuncOp>(xla::createReorderReplicatedInputs());
  passes.addNestedPass<FuncOp>(compat::createDecomposeReduceDataset());
  passes.addPass(xla::createEmbeddingSequencing());
  passes.addPass(xla::createTpuClusterFormation());
}

/// Leaves clusters that are pure functions of tensors, but for their ops for the host.
static void addLiftingPasses(OpPassManager &passes) {
  passes.addPass(xla::createShieldHostOps());
  passes.addPass(prepare::createControlFlowToRegions());
  passes.addPass(createInlinerPass({}, /*defaultPipelineBuilder=*/nullptr));
  passes.addNestedPass<FuncOp>(compat::createDropShapeInvariantInCluster());
  passes.addPass(xla::createCleanUpClusterAttributes());
  passes.addPass(xla::createTpuIdentityPruning());
  addSimplifyingPasses(passes);
  passes.addPass(compat::createInferResourceDevices());
  passes.addPass(compat::createDecomposeResourceOpsInCluster());
  passes.addPass(xla::createResourceOpLifting());
  addSimplifyingPasses(passes);
  passes.addPass(xla::createUnshieldHostOps());
}

static void addHostPasses(OpPassManager &passes) {
  passes.addNestedPass<FuncOp>(xla::createHostComputationExpansion());
  passes.addNestedPass<FuncOp>(xla::createUpdateEmbeddingEnqueueInputs());
  passes.addPass(xla::createMergeControlFlow());
  passes.addPass(xla::createMarkOpsForOutsideCompilation());
  passes.addPass(xla::createExtractHeadTailOutsideCompilation());
  passes.addPass(xla::createExtractOutsideCompilation());
}

/// Turns the ops that ask for a TPU into `tf_device.cluster_func`s.
static void addTpuClusteringPasses(OpPassManager &passes) {
  addImportPasses(passes);
  addClusterFormingPasses(passes);
  addLiftingPasses(passes);
  addHostPasses(passes);
  passes.addNestedPass<FuncOp>(xla::createClusterConstantSinking());
  passes.addPass(xla::createHoistBroadcastRead());
  passes.addPass(xla::createClusterOutlining());
  passes.addPass(xla::createResourceReadForWrite());
  passes.addPass(xla::createMarkInputOutputAliases());
  passes.addPass(xla::createTpuShardingIdentification());
  passes.addNestedPass<FuncOp>(xla::createResourcePartitioning());
  passes.addPass(xla::createAnnotateParameterReplication());
  passes.addNestedPass<FuncOp>(xla::createRewriteEmbeddingOps());
  passes.addPass(xla::createAnnotateDynamicShapeInputs());
}

/// The same for the ops that ask for XLA on a CPU or GPU.
static void addXlaClusteringPasses(OpPassManager &passes) {
  addImportPasses(passes);
  passes.addPass(xla::createXlaValidateInputs());
  passes.addPass(xla::createXlaClusterFormation());
  passes.addNestedPass<FuncOp>(xla::createClusterConstantSinking());
  passes.addPass(xla::createClusterOutlining());
}

/// Replaces the clusters by the ops that compile and run them.
static void addTpuRuntimePasses(OpPassManager &passes) {
  passes.addPass(xla::createTpuRewrite());
  passes.addPass(createSymbolDCEPass());
  passes.addNestedPass<FuncOp>(xla::createEmbeddingProgramKey());
  passes.addNestedPass<FuncOp>(xla::createReplicateInvariantOpHoisting());
  passes.addPass(xla::createTpuMergeVariablesWithExecute());
  passes.addNestedPass<FuncOp>(xla::createExtractTpuCopyWithDynamicShape());
  passes.addPass(xla::createHoistReplicateInvariantWrites());
  passes.addNestedPass<FuncOp>(xla::createColocateCompositeResourceOps());
  passes.addPass(xla::createTpuVariableReformatting());
}

static void addXlaRuntimePasses(OpPassManager &passes) {
  passes.addPass(xla::createXlaRewrite());
  passes.addPass(createSymbolDCEPass());
}

/// Leaves the rest of a TF1 graph as it is: only its TPU computations go through the bridge, in a
/// module of their own.
static void addTpuV1Passes(OpPassManager &passes) {
  passes.addNestedPass<FuncOp>(xla::createCanonicalizeCompileAttributes());
  passes.addPass(compat::createGuaranteeOneUse());
  passes.addPass(xla::createCoarsenTpuIslands());
  passes.addPass(xla::createOutlineTpuIslands());
  OpPassManager &outlined = passes.nest<ModuleOp>();
  addTpuClusteringPasses(outlined);
  addTpuRuntimePasses(outlined);
  passes.addPass(xla::createInlineTpuIslands());
  passes.addPass(createSymbolDCEPass());
}

namespace {

struct TpuFlags : PassPipelineOptions<TpuFlags> {
  ListOption<std::string> devices{*this, "devices",
                                  llvm::cl::desc("The CPU, TPU_SYSTEM and TPUs of each host")};
};

void addTpuBridge(OpPassManager &passes, const TpuFlags &flags) {
  passes.addPass(xla::createDeclareDevices({.devices = llvm::to_vector(flags.devices)}));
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
