include "mlir/Pass/PassBase.td"

class LoweringPass<string flag, string op = "FuncOp"> : Pass<flag, op> {
  let dependentDialects = ["tf::TfDialect", "tfl::TflDialect"];
}
class ModulePass<string flag> : LoweringPass<flag, "ModuleOp">;

// Ops

def IdentifyDilatedConv : LoweringPass<"tfl-identify-dilated-conv"> {
  let summary = "Turn a convolution between SpaceToBatchND and BatchToSpaceND into a dilated one";
}

def DecomposeTf : LoweringPass<"tfl-decompose-tf"> {
  let summary = "Recognize GELU and hard swish, and decompose ops that TFLite lacks into other `tf` ops";
}

def GuardLoops : LoweringPass<"tfl-guard-loops"> {
  let summary = "Keep the runtime from sizing the body of a loop that makes no turn, and mark the loops that resize their values";
}

def LowerTf : LoweringPass<"tfl-lower-tf"> {
  let summary = "Replace `tf` ops by the `tfl` ops that run fastest, within the limits of the kernels";
}

def PrepareTf : LoweringPass<"tfl-prepare-tf"> {
  let summary = "Lower convolutions and batch normalization, and bring other ops into the forms that -tfl-legalize-tf takes";
  let options = [
    Option<"allowHalfPrecision", "allow-bf16-and-f16-type-legalization", "bool", "false",
           "Also lower convolutions of float16 and bfloat16">,
    Option<"usesExactBits", "use-fake-quant-num-bits", "bool", "false",
           "Give a fake quantization's type only the levels of its num_bits">];
}

def LegalizeTf : LoweringPass<"tfl-legalize-tf"> {
  let summary = "Replace each `tf` op that has a counterpart by that `tfl` op";
  let options = [
    Option<"checkTypes", "run-tfl-runtime-verification", "bool", "true",
           "Leave an op alone if its kernel cannot take its element types">,
    Option<"preserveAssert", "preserve-assert-op", "bool", "false", "Keep tf.Assert">];
}

def RuntimeVerify : LoweringPass<"tfl-runtime-verify"> {
  let summary = "Report each `tfl` op whose types or ranks the runtime's kernels do not take";
}

// Custom and Flex ops

def RaiseCustomOps : LoweringPass<"tfl-raise-custom-ops"> {
  let summary = "Wrap each op that is not one of TensorFlow's in a tfl.custom_tf";
  let options = [
    ListOption<"targets", "test-raise-tf-targets", "std::string", "Further ops to wrap, by name">];
}

def LiftFlexOps : LoweringPass<"tfl-lift-tflite-flex-ops"> {
  let summary = "Turn each Flex op back into the `tf` op that it runs";
}

def FuseCompositeFunctions : ModulePass<"tfl-prepare-composite-funcs-tf"> {
  let summary = "Replace the body of a function by the fused or custom op that it says it implements";
  let options = [
    Option<"cellClip", "cell-clip", "float", "10",
           "The bound on the cell state of a fused LSTM, or 0 for none as in Keras">];
}

def FuseDetectionStubs : ModulePass<"tfl-fuse-detection-stubs"> {
  let summary = "Put TFLite_Detection_PostProcess into the empty function that a detector exports for it";
}

// Lists

def LowerTensorLists : LoweringPass<"tfl-lower-static-tensor-list"> {
  let summary = "Replace each TensorList by a tensor of its elements";
  let options = [
    Option<"allowsLists", "allow-tensorlist-pass-through", "bool", "true",
           "Keep a list that cannot be lowered, and report no error">,
    Option<"mayAssumeSingleBatch", "default-to-single-batch", "bool", "false",
           "Permit taking an open batch size for 1, which is never needed">,
    Option<"updatesSlices", "enable-dynamic-update-slice", "bool", "true",
           "Set elements by a dynamic update; false is refused">];
}

def LegalizeTensorLists : ModulePass<"tfl-legalize-tensorlist"> {
  let summary = "Replace TensorList ops by the custom ops of the runtime's list library, if it has them all";
}

// State

def UnfreezeMutableGlobalTensors : ModulePass<"unfreeze-mutable-global-tensors"> {
  let summary = "Turn the remaining global tensors into variables that the initializer assigns";
}

def AnalyzeVariables : ModulePass<"tfl-analyze-variables-pass"> {
  let summary = "Record on the module whether TFLite's variables can serve all uses of its resources";
}

def LegalizeVariables : ModulePass<"tfl-legalize-variables-tf"> {
  let summary = "Replace the handles, reads and assignments of variables by TFLite's";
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

// Control flow and functions

def CaseToIf : LoweringPass<"tfl-case-to-if"> {
  let summary = "Spell a Case as nested Ifs";
}

def SimplifyFunctionalIfs : ModulePass<"tfl-optimize-functional-ops"> {
  let summary = "Inline the branch that a tf.If certainly takes, and remove one that does nothing";
}

def LegalizeWhile : ModulePass<"tfl-legalize-tf-while"> {
  let summary = "Replace each tf.While by a tfl.while whose regions call its functions";
}

def ReduceWhile : LoweringPass<"tfl-reduce-while"> {
  let summary = "Remove the values that a loop carries to no purpose";
}

def OutlineWhile : ModulePass<"tfl-while-loop-outline"> {
  let summary = "Move the regions of each tfl.while into functions";
}

def OutlineIf : ModulePass<"tfl-if-outline"> {
  let summary = "Move the regions of each tfl.if into functions";
}

def OutlineControlFlow : ModulePass<"tfl-outline-control-flow"> {
  let summary = "Move the regions of `tf` branches and loops into functions that the runtime runs correctly";
}

def TrimFunctions : ModulePass<"tfl-trim-funcs-tf"> {
  let summary = "Keep only the listed functions and what they use; without a `main`, the first becomes that";
  let options = [
    ListOption<"kept", "trim-funcs-allowlist", "std::string", "The functions to keep">];
}
