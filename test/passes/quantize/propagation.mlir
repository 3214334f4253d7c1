// RUN: litert-opt %s -tfl-propagate-qsv | FileCheck %s
// RUN: litert-opt %s -tfl-propagate-qsv -tfl-bias-quantizer | FileCheck %s --check-prefix=BIAS
// RUN: litert-opt %s -tfl-default-quant="default-min=0 default-max=510" | FileCheck %s --check-prefix=DEFAULT

!unit = tensor<1x2x!quant.uniform<i8:f32, 1.0:-128>>

// The operand's own type would clip the constant.
// CHECK-LABEL: @widens
// CHECK: %[[RESULT:.*]] = "tfl.maximum"
// CHECK-NEXT: "tfl.quantize"(%[[RESULT]]) {{.*}}i8:f32, 2.000000e+00:-128>>}> {propagated}
func.func @widens(%q: !unit) -> tensor<1x2xf32> {
  %bound = arith.constant dense<[0.0, 510.0]> : tensor<2xf32>
  %x = "tfl.dequantize"(%q) : (!unit) -> tensor<1x2xf32>
  %0 = "tfl.maximum"(%x, %bound) : (tensor<1x2xf32>, tensor<2xf32>) -> tensor<1x2xf32>
  return %0 : tensor<1x2xf32>
}

// CHECK-LABEL: @rescales
// CHECK-NOT: "tfl.quantize"
// BIAS-LABEL: @rescales
// BIAS: "tfl.quantize"{{.*}}tensor<1x!quant.uniform<i32:f32, 1.000000e+00>>
// DEFAULT-LABEL: @rescales
// DEFAULT: "tfl.fully_connected"
// DEFAULT-NEXT: "tfl.quantize"{{.*}}u8:f32, 2.000000e+00>>
func.func @rescales(%q: !unit) -> tensor<1x1xf32> {
  %b = arith.constant dense<3.0> : tensor<1xf32>
  %x = "tfl.dequantize"(%q) : (!unit) -> tensor<1x2xf32>
  %0 = "tfl.fully_connected"(%x, %x, %b) {fused_activation_function = "NONE"} : (tensor<1x2xf32>, tensor<1x2xf32>, tensor<1xf32>) -> tensor<1x1xf32>
  return %0 : tensor<1x1xf32>
}
