// The passes that prepare a model for TFRT.
include "mlir/Pass/PassBase.td"

def LowerSavedModel : Pass<"tfrt-lower-tf-savedmodel", "ModuleOp"> {
  let summary = "Name functions after their signatures, and compute what no request changes at loading";
  let dependentDialects = ["tf::TfDialect"];
  let options = [
    Option<"hoistsInvariants", "hoist-invariant-ops", "bool", "false",
           "Move invariant ops into the initializer">,
    Option<"fusesGets", "fuse-get-resource-ops", "bool", "true",
           "Load all hoisted values of a function with one op for each device">];
}

def SinkInvariants : Pass<"tfrt-sink-in-invariant-ops", "ModuleOp"> {
  let summary = "Copy constants and handles into the functions that they are passed to";
}

def FuseTpuCompileAndExecute : Pass<"tfrt-fuse-tpu-compile-and-execute-ops", "FuncOp"> {
  let summary = "Compile and execute a TPU program in one op";
}

def DeduplicateIfResults : Pass<"tfrt-deduplicate-if-result", "ModuleOp"> {
  let summary = "Merge results of an If that are equal in both branches";
}

def ConvertRefVariables : Pass<"tfrt-convert-ref-variables", "FuncOp"> {
  let summary = "Turn TF1's variables, which must have names, into handles";
}

def OptimizeForRuntime : Pass<"optimize-tf-for-tfrt", "FuncOp"> {
  let summary = "Fold the index of a known device, and merge equal seeded draws";
}

def LaunchXlaOnCpu : Pass<"tfrt-xla-rewrite", "FuncOp"> {
  let summary = "Turn calls on the CPU that must be compiled into XlaLaunchV2";
}
