// RUN: tf-opt %s -tf-decompose-ops | FileCheck %s

// With constant operands, the new ops fold to the value that the op has.
// CHECK-LABEL: @values
func.func @values() -> (tensor<4xf32>, tensor<4xf32>, tensor<3xi32>, tensor<2x2x1xf32>) {
  // CHECK-DAG: dense<[0.000000e+00, 2.000000e+00, -2.000000e+00, 3.000000e+00]>
  // CHECK-DAG: dense<[1.500000e+00, -2.500000e+00, 2.750000e+00, 5.000000e-01]>
  // CHECK-DAG: dense<[6, 7, 4]>
  // CHECK-DAG{LITERAL}: dense<[[[0.000000e+00], [2.000000e+00]], [[1.000000e+00], [3.000000e+00]]]>
  %x = "tf.Const"() {value = dense<[0.5, 1.5, -2.5, 2.75]> : tensor<4xf32>} : () -> tensor<4xf32>
  %back = "tf.Const"() {value = dense<-1> : tensor<i32>} : () -> tensor<i32>
  %0 = "tf.Round"(%x) : (tensor<4xf32>) -> tensor<4xf32>
  %1 = "tf.Roll"(%x, %back, %back) : (tensor<4xf32>, tensor<i32>, tensor<i32>) -> tensor<4xf32>
  %where = "tf.Const"() {value = dense<[2, 1, 0, 1]> : tensor<4xi32>} : () -> tensor<4xi32>
  %rows = "tf.Const"() {value = dense<[4, 5, 6, 7]> : tensor<4xi32>} : () -> tensor<4xi32>
  %2 = "tf.DynamicStitch"(%where, %rows) : (tensor<4xi32>, tensor<4xi32>) -> tensor<3xi32>
  %line = "tf.Const"() {value = dense<[[[1.0], [2.0], [3.0]]]> : tensor<1x3x1xf32>} : () -> tensor<1x3x1xf32>
  %block = "tf.Const"() {value = dense<2> : tensor<1xi32>} : () -> tensor<1xi32>
  %margin = "tf.Const"() {value = dense<[[1, 0]]> : tensor<1x2xi32>} : () -> tensor<1x2xi32>
  %3 = "tf.SpaceToBatchND"(%line, %block, %margin) : (tensor<1x3x1xf32>, tensor<1xi32>, tensor<1x2xi32>) -> tensor<2x2x1xf32>
  return %0, %1, %2, %3 : tensor<4xf32>, tensor<4xf32>, tensor<3xi32>, tensor<2x2x1xf32>
}

// CHECK-LABEL: @open_roll
func.func @open_roll(%x: tensor<?xf32>, %by: tensor<i32>) -> tensor<?xf32> {
  // CHECK: tf.Roll
  %0 = "tf.Roll"(%x, %by, %by) : (tensor<?xf32>, tensor<i32>, tensor<i32>) -> tensor<?xf32>
  return %0 : tensor<?xf32>
}
