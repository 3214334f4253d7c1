// The passes that decompose stacks, TensorArrays and TensorLists for XLA.
include "mlir/Pass/PassBase.td"

def DecomposeStacks : Pass<"tf-stack-ops-decomposition", "ModuleOp"> {
  let summary = "Turn stacks into local variables of a fixed size, for XLA";
}

def DecomposeTensorArrays : Pass<"tf-tensor-array-ops-decomposition", "ModuleOp"> {
  let summary = "Turn TensorArrays into local variables of a fixed size, for XLA";
  let dependentDialects = ["tensor::TensorDialect"];
}

def DecomposeTensorLists : Pass<"tf-tensor-list-ops-decomposition", "ModuleOp"> {
  let summary = "Turn TensorLists into tensors of a fixed size, for XLA";
}

def ReplicateListSources : Pass<"tf-replicate-tensor-list-init-ops", "FuncOp"> {
  let summary = "Give each use of a new TensorList a list of its own, which can have its own shape";
}
