// RUN: litert-opt %s -tfl-tune-float-kernels | FileCheck %s

!image = tensor<?x2x2x16xf32>

// CHECK-LABEL: @scale_and_shift
// CHECK: "tfl.depthwise_conv_2d"(%arg0, {{.*}}"RELU"
// CHECK-NEXT: tfl.mul{{.*}}"RELU"
// CHECK-NEXT: tfl.add
func.func @scale_and_shift(%x: !image) -> !image {
  %c = arith.constant dense<2.0> : tensor<16xf32>
  %0 = tfl.mul(%x, %c) : (!image, tensor<16xf32>) -> !image
  %1 = tfl.add(%0, %c) {fused_activation_function = "RELU"} : (!image, tensor<16xf32>) -> !image
  %2 = tfl.mul(%1, %c) {fused_activation_function = "RELU"} : (!image, tensor<16xf32>) -> !image
  %3 = tfl.add(%2, %c) : (!image, tensor<16xf32>) -> !image
  return %3 : !image
}
