include "mlir/Pass/PassBase.td"

def ExecutorToFunctional : Pass<"tf-executor-to-functional-conversion", "FuncOp"> {
  let summary = "Lift the ops of a graph's islands into the function, in their order";
}

def FunctionalizeControlFlow : Pass<"tf-functionalize-control-flow", "FuncOp"> {
  let summary = "Turn TF1's loop frames and its Switch and Merge nodes into ops with regions";
  let dependentDialects = ["tf::TfDialect"];
}

def ControlFlowToRegions : Pass<"tf-functional-control-flow-to-regions", "ModuleOp"> {
  let summary = "Turn If, Case and While into ops whose regions call their functions";
}

def SimplifyControlFlow : Pass<"tf-simplify-control-flow", "FuncOp"> {
  let summary = "Take certain branches, and stop carrying values that are unchanged or unused";
}
