// RUN: tf-opt %s -tf-xla-rewrite | FileCheck %s

// The launch needs its variables last, and the plain call keeps its order.
// CHECK: func.func private @[[COPY:.*]](%arg0: tensor<f32>, %arg1: tensor<!tf_type.resource
// CHECK: "tf.XlaLaunch"(%arg1, %arg0) {{.*}}function = @[[COPY]]
// CHECK: func.func private @f(%arg0: tensor<!tf_type.resource
!handle = tensor<!tf_type.resource<tensor<f32>>>
func.func @main(%v: !handle, %x: tensor<f32>) -> (tensor<f32>, tensor<f32>) {
  %0 = "tf_device.cluster_func"(%v, %x) {func = @f} : (!handle, tensor<f32>) -> tensor<f32>
  %1 = "tf.StatefulPartitionedCall"(%v, %x) {f = @f, config = "", config_proto = "", executor_type = ""} : (!handle, tensor<f32>) -> tensor<f32>
  return %0, %1 : tensor<f32>, tensor<f32>
}
func.func private @f(%v: !handle, %x: tensor<f32>) -> tensor<f32> { return %x : tensor<f32> }
