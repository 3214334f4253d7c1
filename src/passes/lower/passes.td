include "mlir/Pass/PassBase.td"

class LoweringPass<string flag> : Pass<flag, "FuncOp"> {
  let dependentDialects = ["tf::TfDialect", "tfl::TflDialect"];
}

def IdentifyDilatedConv : LoweringPass<"tfl-identify-dilated-conv"> {
  let summary = "Turn a convolution between SpaceToBatchND and BatchToSpaceND into a dilated one";
}

def PrepareTf : LoweringPass<"tfl-prepare-tf"> {
  let summary = "Recognize GELU and hard swish, and decompose ops that TFLite lacks into other `tf` ops";
}

def LegalizeTf : LoweringPass<"tfl-legalize-tf"> {
  let summary = "Replace `tf` ops by `tfl` ops that the runtime's kernels can run";
}

def RuntimeVerify : LoweringPass<"tfl-runtime-verify"> {
  let summary = "Report each `tfl` op whose types or ranks the runtime's kernels do not take";
}
