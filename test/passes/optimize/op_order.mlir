// RUN: litert-opt %s -tfl-optimize-op-order -tfl-push-transpose-through-ewise | FileCheck %s

!table = tensor<9x2x!quant.uniform<i8:f32, 0.5>>
!scaled_rows = tensor<2x2x!quant.uniform<i8:f32:0, {0.5, 0.25}>>

// CHECK-LABEL: @lookups
// CHECK-NEXT: tfl.gather
// CHECK-NEXT: tfl.dequantize
// CHECK-NEXT: tfl.dequantize
// CHECK-NEXT: tfl.gather
func.func @lookups(%a: !table, %b: !scaled_rows, %i: tensor<1xi32>) -> (tensor<1x2xf32>, tensor<1x2xf32>) {
  %0 = "tfl.dequantize"(%a) : (!table) -> tensor<9x2xf32>
  %1 = "tfl.gather"(%0, %i) {axis = 0 : i32} : (tensor<9x2xf32>, tensor<1xi32>) -> tensor<1x2xf32>
  %2 = "tfl.dequantize"(%b) : (!scaled_rows) -> tensor<2x2xf32>
  %3 = "tfl.gather"(%2, %i) {axis = 0 : i32} : (tensor<2x2xf32>, tensor<1xi32>) -> tensor<1x2xf32>
  return %1, %3 : tensor<1x2xf32>, tensor<1x2xf32>
}

// CHECK-LABEL: @transpose
// CHECK: tfl.tanh
// CHECK-NEXT: tfl.transpose
// CHECK-NEXT: tfl.softmax
func.func @transpose(%x: tensor<2x3xf32>) -> tensor<3x2xf32> {
  %order = arith.constant dense<[1, 0]> : tensor<2xi32>
  %0 = "tfl.transpose"(%x, %order) : (tensor<2x3xf32>, tensor<2xi32>) -> tensor<3x2xf32>
  %1 = "tfl.tanh"(%0) : (tensor<3x2xf32>) -> tensor<3x2xf32>
  %2 = "tfl.softmax"(%1) {beta = 1.0 : f32} : (tensor<3x2xf32>) -> tensor<3x2xf32>
  return %2 : tensor<3x2xf32>
}
