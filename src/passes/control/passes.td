include "mlir/Pass/PassBase.td"

def ExecutorToFunctional : Pass<"tf-executor-to-functional-conversion", "FuncOp"> {
  let summary = "Lift the ops of a graph's islands into the function, in their order";
}

def FunctionalizeControlFlow : Pass<"tf-functionalize-control-flow", "FuncOp"> {
  let summary = "Turn TF1's loop frames and its Switch and Merge nodes into ops with regions";
  let dependentDialects = ["tf::TfDialect"];
}

def SimplifyControlFlow : Pass<"tf-simplify-control-flow", "FuncOp"> {
  let summary = "Take certain branches, and stop carrying values that are unchanged or unused";
}

def ControlFlowToRegions : Pass<"tf-functional-control-flow-to-regions", "ModuleOp"> {
  let summary = "Turn If, Case and While into ops whose regions call their functions";
  let options = [
    Option<"allowPassthroughArgs", "allow-passthrough-args", "bool", "false",
           "Make a loop's condition yield its arguments too">];
}

def RegionsToFunctional : Pass<"tf-region-control-flow-to-functional", "ModuleOp"> {
  let summary = "Move the regions of control flow into functions";
}

def ControlFlowToCfg : Pass<"tf-functional-control-flow-to-cfg", "ModuleOp"> {
  let summary = "Turn If and While into branches between blocks";
  let dependentDialects = ["cf::ControlFlowDialect", "tensor::TensorDialect"];
}

def ControlFlowToScf : Pass<"convert-tf-control-flow-to-scf", "FuncOp"> {
  let summary = "Turn IfRegion and WhileRegion into ops of the scf dialect";
  let dependentDialects = ["scf::SCFDialect", "tensor::TensorDialect"];
}

def FunctionalToExecutor : Pass<"tf-functional-to-executor-conversion", "FuncOp"> {
  let summary = "Wrap the body of a function in a graph of one island";
  let dependentDialects = ["tf_executor::TfExecutorDialect"];
}

def BreakUpIslands : Pass<"tf-executor-break-up-islands", "ModuleOp"> {
  let summary = "Give each op an island, with the control edges that its effects need";
  let dependentDialects = ["tf::TfDialect"];
}

def SplitIntoIslandPerOp : Pass<"tf-executor-split-into-island-per-op", "ModuleOp"> {
  let summary = "Give each op an island, without control edges";
  let dependentDialects = ["tf::TfDialect"];
}

def UpdateControlDependencies : Pass<"tf-executor-update-control-dependencies", "ModuleOp"> {
  let summary = "Replace all control edges by those that effects need";
}

def CheckControlDependencies : Pass<"tf-executor-check-control-dependencies", "ModuleOp"> {
  let summary = "Warn of control edges that no effect needs";
}

def VerifyForExport : Pass<"tf-verify-for-export", "ModuleOp"> {
  let summary = "Check that each function is a graph with one op in each island";
}

def PruneGraphs : Pass<"tf-executor-graph-pruning", "FuncOp"> {
  let summary = "Erase the nodes that no fetch depends on";
  let options = [
    ListOption<"preserved", "ops-to-preserve", "std::string",
           "Ops to keep although nothing depends on them">];
}

def CoarsenIslands : Pass<"tf-executor-island-coarsening", "FuncOp"> {
  let summary = "Merge islands that edges connect";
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

def OrderByDialect : Pass<"tf-order-by-dialect", "ModuleOp"> {
  let summary = "Reorder ops so that those of one dialect stand together";
}

def GroupByDialect : Pass<"tf-group-by-dialect", "ModuleOp"> {
  let summary = "Move each run of ops of one dialect into a function";
}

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

def ControlToDataOutputs : Pass<"tf-executor-convert-control-to-data-outputs", "ModuleOp"> {
  let summary = "Let iterations of a loop overlap, ordered only by the resources that they share";
  let options = [
    Option<"splitsByDevice", "composite-tpuexecute-side-effects", "bool", "false",
           "Order ops that have a device and use only composite variables by that device alone">];
}

def InlineCalls : Pass<"tf-inline-calls", "ModuleOp"> {
  let summary = "Inline all calls, and refuse functions that call each other in a cycle or would grow too deep or too large";
}
