include "mlir/Pass/PassBase.td"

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

def HoistReplicateInvariantWrites : Pass<"tf-hoist-replicate-invariant-resource-writes", "FuncOp"> {
  let summary = "Write a variable that all replicas share once, behind them";
}

def SinkResourceWrites : Pass<"tf-tpu-parallel-execute-sink-resource-write", "FuncOp"> {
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
