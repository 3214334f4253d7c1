// The passes that apply a part of the canonicalization patterns.
include "mlir/Pass/PassBase.td"

def BroadcastFold : Pass<"tf-broadcast-fold", "FuncOp"> {
  let summary = "Remove a BroadcastTo whose user would broadcast anyway";
  let dependentDialects = ["tf::TfDialect"];
}
