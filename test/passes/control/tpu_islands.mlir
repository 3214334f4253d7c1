// RUN: tf-opt %s -tf-executor-tpu-v1-island-coarsening -tf-executor-tpu-v1-island-outlining | FileCheck %s --check-prefix=OUT
// RUN: tf-opt %s -tf-executor-tpu-v1-island-coarsening -tf-executor-tpu-v1-island-outlining -tf-executor-tpu-v1-island-inlining | FileCheck %s

// The host's op needs the cluster, so it moves behind it.
// OUT: "tf.PartitionedCall"(%arg0) <{f = @_tpu_v1_compat_outlined::@_tpu_v1_compat_outlined_func0}>
// OUT: "tf.Neg"
// OUT: module @_tpu_v1_compat_outlined
// CHECK: "tf.Sin"
// CHECK-NEXT: "tf.Cos"
// CHECK: wraps "tf.Neg"
// CHECK-NOT: module
func.func @main(%v: tensor<f32>) -> (tensor<f32>, tensor<f32>) {
  %results:2 = tf_executor.graph {
    %0:2 = tf_executor.island wraps "tf.Sin"(%v) {_xla_compile_device_type = "TPU"} : (tensor<f32>) -> tensor<f32>
    %1:2 = tf_executor.island wraps "tf.Neg"(%0#0) : (tensor<f32>) -> tensor<f32>
    %2:2 = tf_executor.island wraps "tf.Cos"(%0#0) {_xla_compile_device_type = "TPU"} : (tensor<f32>) -> tensor<f32>
    tf_executor.fetch %1#0, %2#0 : tensor<f32>, tensor<f32>
  }
  return %results#0, %results#1 : tensor<f32>, tensor<f32>
}
