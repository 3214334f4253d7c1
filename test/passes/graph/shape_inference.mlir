// RUN: tf-opt %s -split-input-file -verify-diagnostics -tf-shape-inference | FileCheck %s

// The -1 follows only if the two open sizes are known to be the same.
// CHECK-LABEL: @batch_cancels
// CHECK-SAME: -> (tensor<?x12xf32>, tensor<?x?xf32>)
func.func @batch_cancels(%x: tensor<?x3x4xf32>, %other: tensor<?x3x4xf32>) -> (tensor<*xf32>, tensor<*xf32>) {
  %zero = "tf.Const"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
  %rest = "tf.Const"() {value = dense<-1> : tensor<i32>} : () -> tensor<i32>
  %shape = "tf.Shape"(%x) : (tensor<?x3x4xf32>) -> tensor<*xi32>
  %batch = "tf.GatherV2"(%shape, %zero, %zero) : (tensor<*xi32>, tensor<i32>, tensor<i32>) -> tensor<*xi32>
  %target = "tf.Pack"(%batch, %rest) : (tensor<*xi32>, tensor<i32>) -> tensor<*xi32>
  %0 = "tf.Reshape"(%x, %target) : (tensor<?x3x4xf32>, tensor<*xi32>) -> tensor<*xf32>
  %1 = "tf.Reshape"(%other, %target) : (tensor<?x3x4xf32>, tensor<*xi32>) -> tensor<*xf32>
  return %0, %1 : tensor<*xf32>, tensor<*xf32>
}

// -----

func.func @mismatch(%x: tensor<2x3xf32>) -> tensor<*xf32> {
  // expected-error @+1 {{MatMul cannot take [2,3], [2,3]}}
  %0 = "tf.MatMul"(%x, %x) : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<*xf32>
  return %0 : tensor<*xf32>
}
