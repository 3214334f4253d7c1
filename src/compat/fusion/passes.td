// The passes that fuse ops into TensorFlow's own fused kernels.
include "mlir/Pass/PassBase.td"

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
