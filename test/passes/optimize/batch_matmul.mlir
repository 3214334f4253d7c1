// RUN: litert-opt %s -tfl-optimize-batch-matmul | FileCheck %s

// CHECK-LABEL: @by_kind_of_right_side
// CHECK: %[[WEIGHTS:.*]] = arith.constant dense<{{\[\[}}1.000000e+00, 3.000000e+00], [2.000000e+00, 4.000000e+00]]>
// CHECK: %[[DENSE:.*]] = "tfl.fully_connected"(%arg0, %[[WEIGHTS]],
// CHECK: "tfl.batch_matmul"(%[[DENSE]], %arg0) <{adj_x = false, adj_y = true}>
func.func @by_kind_of_right_side(%x: tensor<3x2xf32>, %none: none) -> tensor<3x3xf32> {
  %w = arith.constant dense<[[1.0, 2.0], [3.0, 4.0]]> : tensor<2x2xf32>
  %0 = "tfl.batch_matmul"(%x, %w) : (tensor<3x2xf32>, tensor<2x2xf32>) -> tensor<3x2xf32>
  %1 = "tfl.fully_connected"(%0, %x, %none) : (tensor<3x2xf32>, tensor<3x2xf32>, none) -> tensor<3x3xf32>
  return %1 : tensor<3x3xf32>
}

// CHECK-LABEL: @rows_of_ones
// CHECK: "tfl.sum"
// CHECK: "tfl.batch_matmul"
func.func @rows_of_ones(%x: tensor<3x2xf32>) -> (tensor<1x2xf32>, tensor<2x2xf32>) {
  %one = arith.constant dense<1.0> : tensor<1x3xf32>
  %two = arith.constant dense<1.0> : tensor<2x3xf32>
  %0 = "tfl.batch_matmul"(%one, %x) : (tensor<1x3xf32>, tensor<3x2xf32>) -> tensor<1x2xf32>
  %1 = "tfl.batch_matmul"(%two, %x) : (tensor<2x3xf32>, tensor<3x2xf32>) -> tensor<2x2xf32>
  return %0, %1 : tensor<1x2xf32>, tensor<2x2xf32>
}
