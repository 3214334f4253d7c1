// The passes that optimize `tfl` IR, and those that work around faults of the runtime's kernels.
include "mlir/Pass/PassBase.td"

def Optimize : Pass<"tfl-optimize", "FuncOp"> {
  let summary = "Fuse scales, biases, activations and paddings, and cancel changes of layout";
  let options = [
    Option<"canonicalizes", "enable-canonicalization", "bool", "true",
           "Also apply the canonical forms">,
    Option<"keepsScaleBeforeDense", "disable-fuse-mul-and-fc", "bool", "false",
           "Leave a multiplication in front of a dense layer as it is">,
    Option<"mergesConstants", "merge-constants", "bool", "true",
           "Move constants to the start and merge equal ones, which loses their names">,
    Option<"isPortable", "portable", "bool", "false",
           "Make no form that TensorFlow's converter does not, if other programs lack it">];
}

def MarkTiedWeights : Pass<"tfl-mark-tied-weights", "ModuleOp"> {
  let summary = "Mark the weights that equal an embedding table, so that no scale is folded into them";
}

def GuardSizes : Pass<"tfl-guard-sizes", "FuncOp"> {
  let summary = "Work around the faults that kernels have at dynamic, empty or very large sizes";
  let dependentDialects = ["tf::TfDialect"];
}

def AvoidKernelFaults : Pass<"tfl-avoid-kernel-faults", "FuncOp"> {
  let summary = "Replace ops that a runtime's kernel gets wrong by forms that it gets right";
}

def TuneFloatKernels : Pass<"tfl-tune-float-kernels", "FuncOp"> {
  let summary = "Recast float ops in the forms that the CPU kernels run fastest";
}

def ProtectSharedBuffers : Pass<"tfl-protect-shared-buffers", "FuncOp"> {
  let summary = "Copy a reshaped tensor where the runtime would overwrite it while it is still needed";
}

def SkipUnreadWork : Pass<"tfl-skip-unread-work", "FuncOp"> {
  let summary = "Compute only the positions that a slice or a strided 1x1 convolution reads";
}
