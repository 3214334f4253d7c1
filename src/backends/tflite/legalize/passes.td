// The passes that lower `tf` IR to `tfl` IR.
include "mlir/Pass/PassBase.td"

class LoweringPass<string flag, string op = "FuncOp"> : Pass<flag, op> {
  let dependentDialects = ["tf::TfDialect", "tfl::TflDialect"];
}
class ModulePass<string flag> : LoweringPass<flag, "ModuleOp">;

def IdentifyDilatedConv : LoweringPass<"tfl-identify-dilated-conv"> {
  let summary = "Turn a convolution between SpaceToBatchND and BatchToSpaceND into a dilated one";
}

def DecomposeTf : LoweringPass<"tfl-decompose-tf"> {
  let summary = "Recognize GELU, hard swish and normalizations, and decompose ops that TFLite lacks into other `tf` ops";
}

def UnflattenProducts : LoweringPass<"tfl-unflatten-products"> {
  let summary = "Drop the reshapes around a matrix product that only flatten dynamic axes and restore them";
}

def GuardLoops : LoweringPass<"tfl-guard-loops"> {
  let summary = "Keep the runtime from sizing the body of a loop with zero iterations, and mark the loops that resize their values";
}

def LowerTf : LoweringPass<"tfl-lower-tf"> {
  let summary = "Replace `tf` ops by the `tfl` ops that run fastest, within the limits of the kernels";
}

def RuntimeVerify : LoweringPass<"tfl-runtime-verify"> {
  let summary = "Report each `tfl` op whose types or ranks the runtime's kernels do not take";
}

def FuseDetectionStubs : ModulePass<"tfl-fuse-detection-stubs"> {
  let summary = "Put TFLite_Detection_PostProcess into the empty function that a detector exports for it";
}

def LegalizeHashtables : ModulePass<"tfl-legalize-hashtables-tf"> {
  let summary = "Lower tables between strings and int64, and any whose contents are constant";
  let options = [
    Option<"staticOnly", "static-only", "bool", "false",
           "Lower only the tables that the initializer fills with constants">];
}

def InsertCallOnce : ModulePass<"tfl-insert-call-once-op"> {
  let summary = "Make each signature run the initializer before its first call";
}

def OutlineControlFlow : ModulePass<"tfl-outline-control-flow"> {
  let summary = "Move the regions of `tf` branches and loops into functions that the runtime runs correctly";
}
