// RUN: litert-opt %s -tfl-prepare-tf | FileCheck %s

// CHECK-LABEL: @convolutions
// CHECK: "tfl.conv_2d"(%arg0
// CHECK: "tf.Conv2D"(%arg2
func.func @convolutions(%x: tensor<1x5x5x2xf32>, %w: tensor<2x2x2x3xf32>, %open: tensor<1x5x5x?xf32>) -> (tensor<1x4x4x3xf32>, tensor<1x4x4x3xf32>) {
  %0 = "tf.Conv2D"(%x, %w) {padding = "VALID", strides = [1, 1, 1, 1]} : (tensor<1x5x5x2xf32>, tensor<2x2x2x3xf32>) -> tensor<1x4x4x3xf32>
  %1 = "tf.Conv2D"(%open, %w) {padding = "VALID", strides = [1, 1, 1, 1]} : (tensor<1x5x5x?xf32>, tensor<2x2x2x3xf32>) -> tensor<1x4x4x3xf32>
  return %0, %1 : tensor<1x4x4x3xf32>, tensor<1x4x4x3xf32>
}

// x[..., 1:3]
// CHECK-LABEL: @ellipsis
// CHECK-DAG: dense<[0, 0, 1]>
// CHECK-DAG: dense<[0, 0, 3]>
// CHECK: "tf.StridedSlice"{{.*}} <{begin_mask = 3 : i64, ellipsis_mask = 0 : i64, end_mask = 3 : i64
func.func @ellipsis(%x: tensor<2x3x4xf32>) -> tensor<2x3x2xf32> {
  %begin = arith.constant dense<[0, 1]> : tensor<2xi32>
  %end = arith.constant dense<[0, 3]> : tensor<2xi32>
  %step = arith.constant dense<1> : tensor<2xi32>
  %0 = "tf.StridedSlice"(%x, %begin, %end, %step) {ellipsis_mask = 1} : (tensor<2x3x4xf32>, tensor<2xi32>, tensor<2xi32>, tensor<2xi32>) -> tensor<2x3x2xf32>
  return %0 : tensor<2x3x2xf32>
}
