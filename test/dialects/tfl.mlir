// RUN: litert-opt %s | litert-opt | FileCheck %s

// CHECK-LABEL: @forms
func.func @forms(%x: tensor<4xf32>, %y: tensor<f32>, %pads: tensor<1x2xi32>) -> tensor<?xf32> {
  // CHECK: tfl.add %arg0, %arg0 {fused_activation_function = "RELU"} : tensor<4xf32>
  %0 = "tfl.add"(%x, %x) {fused_activation_function = "RELU"} : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  // CHECK: tfl.mul(%0, %arg1) <{fused_activation_function = "NONE"}> : (tensor<4xf32>, tensor<f32>) -> tensor<4xf32>
  %1 = "tfl.mul"(%0, %y) {fused_activation_function = "NONE"} : (tensor<4xf32>, tensor<f32>) -> tensor<4xf32>
  // CHECK: "tfl.mirror_pad"(%1, %arg2) <{mode = #tfl<mirror_pad_attr REFLECT>}>
  %2 = "tfl.mirror_pad"(%1, %pads) {mode = #tfl<mirror_pad_attr REFLECT>} : (tensor<4xf32>, tensor<1x2xi32>) -> tensor<?xf32>
  return %2 : tensor<?xf32>
}
