include "mlir/Pass/PassBase.td"

def Optimize : Pass<"tf-optimize", "FuncOp"> {
  let summary = "Fold constant scales into convolutions, and broadcast at the lowest rank";
  let dependentDialects = ["tf::TfDialect"];
}

def BroadcastFold : Pass<"tf-broadcast-fold", "FuncOp"> {
  let summary = "Remove a BroadcastTo whose user would broadcast anyway";
  let dependentDialects = ["tf::TfDialect"];
}

def DataOptimization : Pass<"tf-data-optimization", "FuncOp"> {
  let summary = "Fuse the map and the batch of a tf.data pipeline";
  let dependentDialects = ["tf::TfDialect"];
}

def FusedKernelMatcher : Pass<"tf-fused-kernel-matcher", "FuncOp"> {
  let summary = "Fuse a bias and an activation into a convolution or a matrix product, for CPUs";
  let dependentDialects = ["tf::TfDialect"];
}

def GpuOpFusion : Pass<"tf-gpu-op-fusion", "FuncOp"> {
  let summary = "Fuse a sum and a ReLU into a batch normalization, for GPUs";
  let dependentDialects = ["tf::TfDialect"];
}

def TensorDeviceCopy : Pass<"tf-tensor-device-copy", "FuncOp"> {
  let summary = "Remove identities that copy a tensor to the device that it is on";
  let dependentDialects = ["tf::TfDialect"];
}

def BatchMatmulToEinsum : Pass<"tf-batch-matmul-to-tf-einsum", "FuncOp"> {
  let summary = "Turn batched matrix products into einsums";
  let dependentDialects = ["tf::TfDialect"];
}

def UnrollBatchMatmul : Pass<"tf-unroll-batch-matmul", "FuncOp"> {
  let summary = "Turn a batched matrix product into one MatMul for each matrix";
  let dependentDialects = ["tf::TfDialect"];
}

def DecomposeOps : Pass<"tf-decompose-ops", "FuncOp"> {
  let summary = "Spell ops in a smaller set of basic ones";
  let dependentDialects = ["tf::TfDialect"];
}

def DecomposeResourceOps : Pass<"tf-device-decompose-resource-ops", "FuncOp"> {
  let summary = "Spell ops on variables as reads, arithmetic and writes";
  let dependentDialects = ["tf::TfDialect"];
}

def DecomposeResourceOpsInCluster : Pass<"tf-device-decompose-resource-ops-in-cluster", "ModuleOp"> {
  let summary = "Spell ops on variables as reads, arithmetic and writes, in clusters and what they call";
  let dependentDialects = ["tf::TfDialect"];
}

def DecomposeEinsum : Pass<"tf-einsum", "FuncOp"> {
  let summary = "Turn einsums into transposes, reshapes and batched matrix products";
  let dependentDialects = ["arith::ArithDialect"];
}

def LayoutAssignment : Pass<"tf-layout-assignment", "FuncOp"> {
  let summary = "Give each op on images the data format that suits its device, between transposes";
  let options = [
    Option<"forcedFormat", "force-data-format", "std::string", "",
           "NHWC or NCHW, for all ops whatever the devices">];
}

def MoveTransposes : Pass<"tf-move-transposes", "FuncOp"> {
  let summary = "Move transposes across ops that ignore the layout, and cancel those that meet";
  let options = [
    Option<"direction", "direction", "std::string", "\"begin\"",
           "Toward the `begin` or the `end` of the function">,
    Option<"foldsIntoOps", "fold-transpose-in-ops", "bool", "true",
           "Toward the end, also cross ops whose axes or data format must change">];
}
