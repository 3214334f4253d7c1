// RUN: tf-opt %s -tf-tensor-device-copy | FileCheck %s

// CHECK-LABEL: @copies
func.func @copies(%x: tensor<f32> {tf.device = "/GPU:0"}) -> tensor<f32> {
  // CHECK-NEXT: "tf.Identity"(%arg0) {device = "/CPU:0"}
  %0 = "tf.Identity"(%x) {device = "/GPU:0"} : (tensor<f32>) -> tensor<f32>
  %1 = "tf.Identity"(%0) {device = "/CPU:0"} : (tensor<f32>) -> tensor<f32>
  return %1 : tensor<f32>
}
