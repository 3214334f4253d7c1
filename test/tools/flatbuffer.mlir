// RUN: flatbuffer_translate -mlir-to-tflite-flatbuffer %s -o %t
// RUN: flatbuffer_to_string %t | FileCheck %s --check-prefix=FILE
// RUN: flatbuffer_translate --tflite-flatbuffer-to-mlir %t | FileCheck %s
// RUN: not flatbuffer_translate --tflite-flatbuffer-to-mlir %s 2>&1 | FileCheck %s --check-prefix=BAD

// FILE: builtin_code: CUSTOM
// FILE: scale: [ 0.5 ]
// FILE: fused_activation_function: RELU

// CHECK: @main(%arg0: tensor<?x2x!quant.uniform<i8:f32, 5.000000e-01:3>>
// CHECK: "tfl.dequantize"
// CHECK: fused_activation_function = "RELU"
// CHECK: "tfl.custom"({{.*}}) <{custom_code = "Mine", custom_option = #tfl<const_bytes : "0x0102">}>

// BAD: error: {{.*}}flatbuffer.mlir

func.func @main(%x: tensor<?x2x!quant.uniform<i8:f32, 0.5:3>>) -> tensor<?x2xf32> {
  %0 = "tfl.dequantize"(%x) : (tensor<?x2x!quant.uniform<i8:f32, 0.5:3>>) -> tensor<?x2xf32>
  %1 = "tfl.add"(%0, %0) {fused_activation_function = "RELU"} : (tensor<?x2xf32>, tensor<?x2xf32>) -> tensor<?x2xf32>
  %2 = "tfl.custom"(%1) {custom_code = "Mine", custom_option = #tfl<const_bytes : "0x0102">} : (tensor<?x2xf32>) -> tensor<?x2xf32>
  return %2 : tensor<?x2xf32>
}
