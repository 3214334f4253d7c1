// The drop-in tools' passes on `tf_executor` graphs, control edges and the order of ops.
include "mlir/Pass/PassBase.td"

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

def OrderByDialect : Pass<"tf-order-by-dialect", "ModuleOp"> {
  let summary = "Reorder ops so that those of one dialect stand together";
}

def GroupByDialect : Pass<"tf-group-by-dialect", "ModuleOp"> {
  let summary = "Move each run of ops of one dialect into a function";
}

def ControlToDataOutputs : Pass<"tf-executor-convert-control-to-data-outputs", "ModuleOp"> {
  let summary = "Let iterations of a loop overlap, ordered only by the resources that they share";
  let options = [
    Option<"splitsByDevice", "composite-tpuexecute-side-effects", "bool", "false",
           "Order ops that have a device and use only composite variables by that device alone">];
}

def SplitIntoIslandPerOp : Pass<"tf-executor-split-into-island-per-op", "ModuleOp"> {
  let summary = "Give each op an island, without control edges";
  let dependentDialects = ["tf::TfDialect"];
}
