// RUN: litert-opt %s -canonicalize | FileCheck %s

// CHECK-LABEL: @with_activation
// CHECK-NEXT: arith.constant dense<[0.000000e+00, 6.000000e+00]>
// CHECK-NEXT: return
func.func @with_activation() -> tensor<2xf32> {
  %x = arith.constant dense<[-3.0, 4.0]> : tensor<2xf32>
  %y = tfl.add %x, %x {fused_activation_function = "RELU6"} : tensor<2xf32>
  return %y : tensor<2xf32>
}

// CHECK-LABEL: @axis_as_attribute
// CHECK-NEXT: arith.constant dense<[2, 4]>
// CHECK-NEXT: return
func.func @axis_as_attribute() -> tensor<2xi32> {
  %rows = arith.constant dense<[[1, 2], [3, 4]]> : tensor<2x2xi32>
  %last = arith.constant dense<1> : tensor<i32>
  %y = "tfl.gather"(%rows, %last) {axis = -1 : i32} : (tensor<2x2xi32>, tensor<i32>) -> tensor<2xi32>
  return %y : tensor<2xi32>
}

// Folding would double the file's size.
// CHECK-LABEL: @half_weights_stay
// CHECK: tfl.dequantize
func.func @half_weights_stay() -> tensor<2xf32> {
  %half = arith.constant dense<[1.0, 2.0]> : tensor<2xf16>
  %y = "tfl.dequantize"(%half) : (tensor<2xf16>) -> tensor<2xf32>
  return %y : tensor<2xf32>
}
