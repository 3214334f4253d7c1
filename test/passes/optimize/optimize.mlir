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

!rounded = !quant.uniform<i8<-127:127>:f32:0, {0.5, 0.25}>

// Weights that training has rounded keep their integers, and get new scales.
// CHECK-LABEL: @scale_of_rounded_weights
// CHECK: "tfl.quantize"{{.*}}{1.000000e+00,1.000000e+00}
// CHECK-NOT: tfl.mul
func.func @scale_of_rounded_weights(%x: tensor<1x2xf32>) -> tensor<1x2xf32> {
  %w = arith.constant dense<1.0> : tensor<2x2xf32>
  %c = arith.constant dense<[2.0, -4.0]> : tensor<2xf32>
  %none = "tfl.no_value"() {value} : () -> none
  %q = "tfl.quantize"(%w) {qtype = tensor<2x2x!rounded>} : (tensor<2x2xf32>) -> tensor<2x2x!rounded>
  %d = "tfl.dequantize"(%q) : (tensor<2x2x!rounded>) -> tensor<2x2xf32>
  %0 = "tfl.fully_connected"(%x, %d, %none) : (tensor<1x2xf32>, tensor<2x2xf32>, none) -> tensor<1x2xf32>
  %1 = tfl.mul(%0, %c) : (tensor<1x2xf32>, tensor<2xf32>) -> tensor<1x2xf32>
  return %1 : tensor<1x2xf32>
}

!half = !quant.uniform<i8:f32, 0.5>

// The stored 1 stands for 0.5.
// CHECK-LABEL: @quantized_factor
// CHECK: tfl.mul
func.func @quantized_factor(%x: tensor<2x!half>) -> tensor<2x!half> {
  %c = "tfl.pseudo_qconst"() {qtype = tensor<2x!half>, value = dense<1> : tensor<2xi8>} : () -> tensor<2x!half>
  %0 = tfl.mul %x, %c : tensor<2x!half>
  return %0 : tensor<2x!half>
}

// CHECK-LABEL: @constant_input
// CHECK: "tfl.fully_connected"(%arg0, %cst
// CHECK-NEXT: "tfl.transpose"
func.func @constant_input(%w: tensor<3x2xf32>, %none: none) -> tensor<2x3xf32> {
  %x = arith.constant dense<[[1.0, 2.0], [3.0, 4.0]]> : tensor<2x2xf32>
  %0 = "tfl.fully_connected"(%x, %w, %none) : (tensor<2x2xf32>, tensor<3x2xf32>, none) -> tensor<2x3xf32>
  return %0 : tensor<2x3xf32>
}
