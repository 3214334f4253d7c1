// RUN: litert-opt %s -cse | litert-opt -pass-pipeline='builtin.module(func.func(cse))' | FileCheck %s
// RUN: litert-opt %s -cse -mlir-print-ir-after=cse -o /dev/null 2>&1 | FileCheck %s --check-prefix=PASSES
// RUN: flatbuffer_translate -mlir-to-tflite-flatbuffer %s -o - | flatbuffer_translate -tflite-flatbuffer-to-mlir - -o - | litert-opt | FileCheck %s

// MLIR cannot parse a quantized type of 64 bits, so only the passes see it.
// CHECK: value = dense<[1, 8589934592]> : tensor<2xi64>{{.*}} -> tensor<2x!quant.uniform<i32:f32
// PASSES: value = dense<[1, 8589934592]> : tensor<2xi64>{{.*}} -> tensor<2x!quant.uniform<i64:f32
!activations = tensor<1x2x!quant.uniform<i16:f32, 0.5>>
!weights = tensor<2x2x!quant.uniform<i8<-127:127>:f32, 0.5>>
!bias = tensor<2x!quant.uniform<i32:f32, 0.25>>
func.func @main(%x: !activations) -> !activations {
  %w = "tfl.pseudo_qconst"() {qtype = !weights, value = dense<1> : tensor<2x2xi8>} : () -> !weights
  %b = "tfl.pseudo_qconst"() {qtype = !bias, value = dense<[1, 8589934592]> : tensor<2xi64>} : () -> !bias
  %y = "tfl.fully_connected"(%x, %w, %b) {fused_activation_function = "NONE", keep_num_dims = false, weights_format = "DEFAULT"} : (!activations, !weights, !bias) -> !activations
  return %y : !activations
}
