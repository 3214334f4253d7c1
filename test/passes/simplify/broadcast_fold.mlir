// RUN: tf-opt %s -tf-broadcast-fold | FileCheck %s

// CHECK-LABEL: @implied
func.func @implied(%x: tensor<2x1xf32>, %y: tensor<3xf32>) -> tensor<2x3xf32> {
  // CHECK-NOT: tf.BroadcastTo
  %shape = "tf.Const"() {value = dense<[2, 3]> : tensor<2xi32>} : () -> tensor<2xi32>
  %0 = "tf.BroadcastTo"(%y, %shape) : (tensor<3xf32>, tensor<2xi32>) -> tensor<2x3xf32>
  %1 = "tf.Sub"(%x, %0) : (tensor<2x1xf32>, tensor<2x3xf32>) -> tensor<2x3xf32>
  return %1 : tensor<2x3xf32>
}

// CHECK-LABEL: @needed
func.func @needed(%x: tensor<3xf32>, %y: tensor<3xf32>) -> tensor<2x3xf32> {
  // CHECK: tf.BroadcastTo
  %shape = "tf.Const"() {value = dense<[2, 3]> : tensor<2xi32>} : () -> tensor<2xi32>
  %0 = "tf.BroadcastTo"(%y, %shape) : (tensor<3xf32>, tensor<2xi32>) -> tensor<2x3xf32>
  %1 = "tf.Sub"(%x, %0) : (tensor<3xf32>, tensor<2x3xf32>) -> tensor<2x3xf32>
  return %1 : tensor<2x3xf32>
}
