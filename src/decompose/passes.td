// The passes that decompose `tf` IR into the core, and verify that it is there.
include "mlir/Pass/PassBase.td"

def DecomposeToCore : Pass<"tf-decompose-to-core", "FuncOp"> {
  let summary = "Spell each `tf` op in the ops of the core";
  let dependentDialects = ["tf::TfDialect"];
}

def VerifyCore : Pass<"tf-verify-core", "FuncOp"> {
  let summary = "Report each op that is outside the core";
}
