// RUN: litert-opt %s -tfl-optimize | FileCheck %s

// CHECK-LABEL: @scale_shift_and_relu
// CHECK-DAG: %[[WEIGHTS:.*]] = arith.constant dense<{{\[\[}}2.000000e+00, 2.000000e+00], [3.000000e+00, 3.000000e+00]]>
// CHECK-DAG: %[[BIAS:.*]] = arith.constant dense<[2.000000e+00, 3.000000e+00]>
// CHECK: %[[RESULT:.*]] = "tfl.fully_connected"(%arg0, %[[WEIGHTS]], %[[BIAS]]) <{fused_activation_function = "RELU"
// CHECK-NEXT: return %[[RESULT]]
func.func @scale_shift_and_relu(%x: tensor<?x2xf32>) -> tensor<?x2xf32> {
  %w = arith.constant dense<1.0> : tensor<2x2xf32>
  %c = arith.constant dense<[2.0, 3.0]> : tensor<2xf32>
  %none = "tfl.no_value"() {value} : () -> none
  %0 = "tfl.fully_connected"(%x, %w, %none) : (tensor<?x2xf32>, tensor<2x2xf32>, none) -> tensor<?x2xf32>
  %1 = tfl.mul(%0, %c) : (tensor<?x2xf32>, tensor<2xf32>) -> tensor<?x2xf32>
  %2 = tfl.add(%1, %c) : (tensor<?x2xf32>, tensor<2xf32>) -> tensor<?x2xf32>
  %3 = "tfl.relu"(%2) : (tensor<?x2xf32>) -> tensor<?x2xf32>
  return %3 : tensor<?x2xf32>
}

// Equal types do not prove equal shapes when two sizes are open.
// CHECK-LABEL: @reshape_of_two_open_sizes
// CHECK: "tfl.reshape"
func.func @reshape_of_two_open_sizes(%x: tensor<?x?xf32>, %shape: tensor<2xi32>) -> tensor<?x?xf32> {
  %0 = "tfl.reshape"(%x, %shape) : (tensor<?x?xf32>, tensor<2xi32>) -> tensor<?x?xf32>
  return %0 : tensor<?x?xf32>
}
