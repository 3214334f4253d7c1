include "mlir/Pass/PassBase.td"

class LoweringPass<string flag, string op = "FuncOp"> : Pass<flag, op> {
  let dependentDialects = ["tf::TfDialect", "tfl::TflDialect"];
}
class ModulePass<string flag> : LoweringPass<flag, "ModuleOp">;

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

def LowerTensorLists : LoweringPass<"tfl-lower-static-tensor-list"> {
  let summary = "Replace each TensorList by a tensor of its elements";
}

def CaseToIf : LoweringPass<"tfl-case-to-if"> {
  let summary = "Spell a Case as nested Ifs";
}

def UnfreezeMutableGlobalTensors : ModulePass<"unfreeze-mutable-global-tensors"> {
  let summary = "Turn the remaining global tensors into variables that the initializer assigns";
}

def LegalizeHashtables : ModulePass<"tfl-legalize-hashtables-tf"> {
  let summary = "Lower lookups in tables whose contents are constant";
}

def InsertCallOnce : ModulePass<"tfl-insert-call-once-op"> {
  let summary = "Make each signature run the initializer before its first call";
}

def OutlineControlFlow : ModulePass<"tfl-outline-control-flow"> {
  let summary = "Move the regions of branches and loops into functions, as subgraphs must be";
}
