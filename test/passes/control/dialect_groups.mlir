// RUN: tf-opt %s -tf-order-by-dialect -tf-group-by-dialect | FileCheck %s

// CHECK-LABEL: @mixed
// CHECK-NEXT: call @mixed_tf(
// CHECK-NEXT: call @mixed_arith(
// CHECK-NEXT: return
func.func @mixed(%v: tensor<f32>) -> (tensor<f32>, tensor<f32>) {
  %0 = "tf.Sin"(%v) : (tensor<f32>) -> tensor<f32>
  %1 = arith.negf %v : tensor<f32>
  %2 = "tf.Cos"(%0) : (tensor<f32>) -> tensor<f32>
  return %1, %2 : tensor<f32>, tensor<f32>
}
