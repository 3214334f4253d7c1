// The drop-in tools' passes that decompose `tf` ops into others.
include "mlir/Pass/PassBase.td"

def BatchMatmulToEinsum : Pass<"tf-batch-matmul-to-tf-einsum", "FuncOp"> {
  let summary = "Turn batched matrix products into einsums";
  let dependentDialects = ["tf::TfDialect"];
}

def UnrollBatchMatmul : Pass<"tf-unroll-batch-matmul", "FuncOp"> {
  let summary = "Turn a batched matrix product into one MatMul for each matrix";
  let dependentDialects = ["tf::TfDialect"];
}

def DecomposeOps : Pass<"tf-decompose-ops", "FuncOp"> {
  let summary = "Spell ops in a smaller set of basic ones";
  let dependentDialects = ["tf::TfDialect"];
}

def DecomposeResourceOps : Pass<"tf-device-decompose-resource-ops", "FuncOp"> {
  let summary = "Spell ops on variables as reads, arithmetic and writes";
  let dependentDialects = ["tf::TfDialect"];
}

def DecomposeResourceOpsInCluster : Pass<"tf-device-decompose-resource-ops-in-cluster", "ModuleOp"> {
  let summary = "Spell ops on variables as reads, arithmetic and writes, in clusters and what they call";
  let dependentDialects = ["tf::TfDialect"];
}

def DecomposeEinsum : Pass<"tf-einsum", "FuncOp"> {
  let summary = "Turn einsums into transposes, reshapes and batched matrix products";
  let dependentDialects = ["arith::ArithDialect"];
}
