// The passes of the XLA bridge, for TPUs and for CPUs and GPUs.
include "mlir/Pass/PassBase.td"

def ReplicateToIslands : Pass<"tf-replicate-to-island", "FuncOp"> {
  let summary = "Replace a replicate by islands for each replica";
  let dependentDialects = ["tf::TfDialect"];
  let options = [
    Option<"keepsIslands", "legacy-graph-export", "bool", "true",
           "Keep the ops of each branch in one island">];
}

def ParallelExecuteToIslands : Pass<"tf-parallel-execute-to-islands", "FuncOp"> {
  let summary = "Replace a parallel_execute by islands for each region";
  let dependentDialects = ["tf::TfDialect"];
  let options = [
    Option<"keepsIslands", "legacy-graph-export", "bool", "true",
           "Keep the ops of each branch in one island">];
}

def LaunchToDeviceAttribute : Pass<"tf-launch-to-device-attribute", "FuncOp"> {
  let summary = "Replace a launch by its ops, with its device on each";
  let dependentDialects = ["tf::TfDialect"];
  let options = [
    Option<"keepsIslands", "legacy-graph-export", "bool", "true",
           "Keep the ops of each branch in one island">];
}

def CoarsenTpuIslands : Pass<"tf-executor-tpu-v1-island-coarsening", "ModuleOp"> {
  let summary = "Merge the islands of each TPU cluster of a TF1 graph";
}

def OutlineTpuIslands : Pass<"tf-executor-tpu-v1-island-outlining", "ModuleOp"> {
  let summary = "Move the islands of TPU clusters into a nested module";
  let dependentDialects = ["tf::TfDialect"];
}

def InlineTpuIslands : Pass<"tf-executor-tpu-v1-island-inlining", "ModuleOp"> {
  let summary = "Move outlined TPU clusters back into their islands";
}

def CanonicalizeCompileAttributes : Pass<"tf-canonicalize-compile-and-replicate-attributes", "FuncOp"> {
  let summary = "Turn a GraphDef's requests for compilation into the IR's attributes";
}

def ConvertToLegacyCompileAttributes : Pass<"tf-convert-to-legacy-compile-and-replicate-attributes", "FuncOp"> {
  let summary = "Spell the ops' membership in a TPU cluster as a GraphDef does";
}

def XlaValidateInputs : Pass<"tf-xla-validate-inputs", "ModuleOp"> {
  let summary = "Check that the graph's entries are neither called nor compiled as a whole";
}

def TpuClusterFormation : Pass<"tf-tpu-cluster-formation", "ModuleOp"> {
  let summary = "Gather the ops of each TPU computation in a cluster, and replicate it";
  let dependentDialects = ["tf::TfDialect", "tf_device::TfDeviceDialect"];
}

def XlaClusterFormation : Pass<"tf-xla-cluster-formation", "ModuleOp"> {
  let summary = "Put each outermost call that must be compiled into a cluster";
  let dependentDialects = ["tf::TfDialect", "tf_device::TfDeviceDialect"];
}

def CleanUpClusterAttributes : Pass<"tf-tpu-cleanup-cluster-attributes", "ModuleOp"> {
  let summary = "Remove from a cluster's ops the attributes that the cluster stands for";
}

def ClusterConstantSinking : Pass<"tf-device-constant-sinking", "FuncOp"> {
  let summary = "Give each cluster its own copy of the constants that it uses";
}

def TpuIdentityPruning : Pass<"tf-tpu-identity-pruning", "ModuleOp"> {
  let summary = "Remove Identity ops from clusters and the functions that they call";
}

def InlineClusters : Pass<"tf-xla-inline-device-ops", "ModuleOp"> {
  let summary = "Replace each cluster by its ops";
}

def ClusterOutlining : Pass<"tf-device-cluster-outlining", "ModuleOp"> {
  let summary = "Move the body of each cluster into a function";
}

def LaunchOutlining : Pass<"tf-device-launch-outlining", "ModuleOp"> {
  let summary = "Move the body of each launch into a function";
}

def MarkOpsForOutsideCompilation : Pass<"tf-mark-ops-for-outside-compilation", "ModuleOp"> {
  let summary = "Mark the ops of a cluster that XLA cannot compile to run on the host";
}

def HostComputationExpansion : Pass<"tf-tpu-host-computation-expansion", "FuncOp"> {
  let summary = "Mark the copies and casts between a cluster's inputs and its ops for the host";
}

def MergeControlFlow : Pass<"tf-merge-control-flow", "ModuleOp"> {
  let summary = "Merge the branches of a cluster that have one predicate";
}

def ExtractHeadTailOutsideCompilation : Pass<"tf-extract-head-tail-outside-compilation", "ModuleOp"> {
  let summary = "Move ops for the host in front of their cluster, or behind it";
}

def ExtractOutsideCompilation : Pass<"tf-extract-outside-compilation", "ModuleOp"> {
  let summary = "Run ops for the host beside their cluster, with transfers between the two";
  let dependentDialects = ["tf::TfDialect", "tf_device::TfDeviceDialect"];
}

def PrepareTpuComputationForExport : Pass<"prepare-tpu-computation-for-tf-export", "ModuleOp"> {
  let summary = "Spell a cluster's shardings and transfers as the ops that a GraphDef has";
  let dependentDialects = ["tf::TfDialect", "tf_device::TfDeviceDialect"];
}

def TpuShardingIdentification : Pass<"tf-tpu-sharding-identification", "ModuleOp"> {
  let summary = "Find how each operand and result of a cluster is spread over the cores";
}

def AnnotateParameterReplication : Pass<"tf-annotate-parameter-replication", "ModuleOp"> {
  let summary = "Mark the arguments of a cluster that are the same in all replicas";
}

def MarkInputOutputAliases : Pass<"tf-device-mark-input-output-aliases", "ModuleOp"> {
  let summary = "Let a variable's new value reuse the buffer of its old one";
}

def AnnotateDynamicShapeInputs : Pass<"tf-tpu-annotate-dynamic-shape-inputs", "ModuleOp"> {
  let dependentDialects = ["mhlo::MhloDialect"];
  let summary = "Turn the first size of a cluster's padded arguments into a bound";
}

def ReplicateInvariantOpHoisting : Pass<"tf-replicate-invariant-op-hoisting", "FuncOp"> {
  let summary = "Run once what all replicas would compute alike";
}

def HoistBroadcastRead : Pass<"tf-hoist-broadcast-read", "ModuleOp"> {
  let summary = "Read a variable on the host once for all replicas";
}

def XlaBroadcast : Pass<"tf-xla-broadcast", "ModuleOp"> {
  let summary = "Send what all replicas share to the first, and let the TPUs pass it on";
  let dependentDialects = ["tf::TfDialect", "tf_device::TfDeviceDialect"];
}

def TpuRewrite : Pass<"tf-tpu-rewrite", "ModuleOp"> {
  let summary = "Replace each TPU cluster by ops that compile and execute it";
  let dependentDialects = ["tf::TfDialect", "tf_device::TfDeviceDialect"];
  let options = [
    Option<"printsMetadata", "tpu-compile-metadata-debug", "bool", "false",
           "Write the metadata as text, which no runtime reads">];
}

def XlaRewrite : Pass<"tf-xla-rewrite", "ModuleOp"> {
  let summary = "Replace each cluster by an XlaLaunch";
  let dependentDialects = ["tf::TfDialect", "tf_device::TfDeviceDialect"];
}

def TpuMergeVariablesWithExecute : Pass<"tf-tpu-merge-variables-with-execute", "ModuleOp"> {
  let summary = "Let a TPU program read and update the variables on its device in place";
}

def TpuDynamicLayout : Pass<"tf-tpu-dynamic-layout-pass", "FuncOp"> {
  let summary = "Copy an iterator's batches to the TPU in the layout that the compiler chose";
}

def TpuVariableReformatting : Pass<"tf-tpu-variable-runtime-reformatting", "ModuleOp"> {
  let summary = "Keep mirrored variables in the program's own format during a loop";
}

def MoveTpuCompileToFront : Pass<"tf-move-tpu-compile-to-front", "ModuleOp"> {
  let summary = "Start compiling before the other ops of a block";
}

def DeviceClusterFormation : Pass<"tf-device-cluster-formation", "ModuleOp"> {
  let summary = "Gather the ops that are placed on one device in launches";
  let dependentDialects = ["tf::TfDialect", "tf_device::TfDeviceDialect"];
}

def ClusterOpsByHost : Pass<"cluster-tf-ops-by-host", "ModuleOp"> {
  let summary = "Move the ops of each remote host into a function that runs there";
  let dependentDialects = ["tf::TfDialect", "tf_device::TfDeviceDialect"];
}

def DeviceAttributeToLaunch : Pass<"tf-device-attribute-to-launch", "FuncOp"> {
  let summary = "Put each op that has a device into a launch";
  let dependentDialects = ["tf::TfDialect", "tf_device::TfDeviceDialect"];
}

def LaunchFuncToCall : Pass<"tf-device-convert-launch-func-to-tf-call", "ModuleOp"> {
  let summary = "Replace each launch_func by a call that is placed on its device";
  let dependentDialects = ["tf::TfDialect", "tf_device::TfDeviceDialect"];
}

def TpuDevicePropagation : Pass<"tf-tpu-device-propagation", "FuncOp"> {
  let summary = "Place ops that only pass a value on with the TPU that has the value";
}

def TpuColocateSplits : Pass<"tf-tpu-colocate-splits", "FuncOp"> {
  let summary = "Place each Split with the op whose result it cuts";
}

def ColocateTpuCopyWithDynamicShape : Pass<"tf-colocate-tpu-copy-with-dynamic-shape", "FuncOp"> {
  let summary = "Place each padded copy with the execute that uses it";
}

def ExtractTpuCopyWithDynamicShape : Pass<"tf-extract-tpu-copy-with-dynamic-shape-op", "FuncOp"> {
  let summary = "Move each padded copy from the host's launch into one on the TPU";
}

def ReplicaIdToDeviceOrdinal : Pass<"tf-replica-id-to-device-ordinal", "FuncOp"> {
  let summary = "Give each replica's embedding enqueue the ordinal of its TPU";
}

def TpuSpaceToDepth : Pass<"tf-tpu-space-to-depth-pass", "ModuleOp"> {
  let summary = "Move the stride of a cluster's first convolution into its input's channels, on the host";
}

def ShieldHostOps : Pass<"tf-outside-compiled-to-host-launch", "ModuleOp"> {
  let dependentDialects = ["tf_device::TfDeviceDialect"];
  let summary = "Put each op for the host into a launch, so that rewrites cannot lose its mark";
}

def UnshieldHostOps : Pass<"tf-host-launch-to-outside-compiled", "ModuleOp"> {
  let summary = "Replace each launch that is marked for the host by its ops, marked alike";
}

def DeclareDevices : Pass<"tf-declare-devices", "ModuleOp"> {
  let summary = "List the devices of the machines that will run the module";
  let options = [
    ListOption<"devices", "devices", "std::string",
           "Their full names">];
}

def ResourceOpLifting : Pass<"tf-resource-op-lifting", "ModuleOp"> {
  let summary = "Move the reads of variables in front of each cluster, and the writes behind it";
  let dependentDialects = ["tf::TfDialect"];
}

def ResourceOpLiftingForMain : Pass<"tf-resource-op-lifting-for-main-function", "ModuleOp"> {
  let summary = "Move the reads and writes of variables out of the calls, branches and loops of @main";
  let dependentDialects = ["tf::TfDialect"];
}

def ColocateCompositeResourceOps : Pass<"tf-tpu-colocate-composite-resource-ops", "FuncOp"> {
  let summary = "Run the reads and writes of a packed variable on the core that executes with it";
}

def ResourcePartitioning : Pass<"tf-tpu-resource-partition", "FuncOp"> {
  let summary = "Read and write a partitioned variable by its parts";
}

def ResourceReadForWrite : Pass<"tf-tpu-resource-read-for-write", "ModuleOp"> {
  let summary = "Also pass a cluster the old value of each variable that it only writes";
}

def PartitionedOpConversion : Pass<"tf-tpu-partitioned-op-conversion", "FuncOp"> {
  let summary = "Turn TPUPartitionedInput and TPUPartitionedOutput into their V2 forms";
}

def ReorderReplicatedInputs : Pass<"tf-tpu-reorder-replicate-partitioned-inputs", "FuncOp"> {
  let summary = "Turn a replicated input of partitioned ones into a partitioned input of replicated ones";
}

def HoistReplicateInvariantWrites : Pass<"tf-hoist-replicate-invariant-resource-writes", "ModuleOp"> {
  let summary = "Write a variable that all replicas share once, behind them";
}

def SinkResourceWrites : Pass<"tf-tpu-parallel-execute-sink-resource-write", "ModuleOp"> {
  let summary = "Move the write of a result of parallel_execute into its region";
}

def EmbeddingSequencing : Pass<"tf-embedding-sequencing", "ModuleOp"> {
  let summary = "Split a training loop's body into its host, embedding and dense stages";
}

def EmbeddingPipelining : Pass<"tf-embedding-pipelining", "ModuleOp"> {
  let summary = "Overlap the embedding stages of a training loop with the dense stage of other steps";
}

def EmbeddingProgramKey : Pass<"tf-embedding-program-key", "FuncOp"> {
  let summary = "Give the ops that prepare embedding inputs the key of the compiled program";
}

def RewriteEmbeddingOps : Pass<"tf-rewrite-tpu-embedding-ops", "FuncOp"> {
  let summary = "Turn the ops that receive activations and send gradients into their XLA forms";
}

def UpdateEmbeddingEnqueueInputs : Pass<"tf-tpu-update-embedding-enqueue-op-inputs", "FuncOp"> {
  let summary = "Tell each embedding enqueue whether its layer is trained";
}
