// The drop-in tools' passes on branches, loops and calls.
include "mlir/Pass/PassBase.td"

def ControlFlowToCfg : Pass<"tf-functional-control-flow-to-cfg", "ModuleOp"> {
  let summary = "Turn If and While into branches between blocks";
  let dependentDialects = ["cf::ControlFlowDialect", "tensor::TensorDialect"];
}

def ControlFlowToScf : Pass<"convert-tf-control-flow-to-scf", "FuncOp"> {
  let summary = "Turn IfRegion and WhileRegion into ops of the scf dialect";
  let dependentDialects = ["scf::SCFDialect", "tensor::TensorDialect"];
}

def DropShapeInvariant : Pass<"tf-drop-while-shape-invariant", "FuncOp"> {
  let summary = "Let shape inference refine the shapes that loops carry";
}

def DropShapeInvariantInCluster : Pass<"tf-drop-while-shape-invariant-in-device-cluster", "FuncOp"> {
  let summary = "Let shape inference refine the shapes that loops in clusters carry";
}

def RemoveUnusedWhileResults : Pass<"tf-remove-unused-while-results", "FuncOp"> {
  let summary = "Stop carrying values through loops that nothing needs";
}

def HoistLoopInvariant : Pass<"tf-hoist-loop-invariant", "ModuleOp"> {
  let summary = "Move invariant ops, and reads of variables that a loop leaves alone, out of it";
}

def GuaranteeOneUse : Pass<"tf-guarantee-all-funcs-one-use", "ModuleOp"> {
  let summary = "Copy functions until each has at most one use";
}

def RemoveUnusedArguments : Pass<"tf-remove-unused-arguments", "ModuleOp"> {
  let summary = "Remove the arguments that private functions ignore or only return";
}
