// RUN: tf-opt %s -tf-ungroup-convolutions | FileCheck %s

// CHECK-LABEL: @depthwise
// CHECK: "tf.DepthwiseConv2dNative"{{.*}} tensor<3x3x4x2xf32>)
func.func @depthwise(%x: tensor<1x8x8x4xf32>, %w: tensor<3x3x1x8xf32>) -> tensor<1x8x8x8xf32> {
  %0 = "tf.Conv2D"(%x, %w) {padding = "SAME", strides = [1, 1, 1, 1]} : (tensor<1x8x8x4xf32>, tensor<3x3x1x8xf32>) -> tensor<1x8x8x8xf32>
  return %0 : tensor<1x8x8x8xf32>
}

// CHECK-LABEL: @two_groups
// CHECK-COUNT-2: "tf.Conv2D"{{.*}} (tensor<1x8x8x2xf32>, tensor<3x3x2x4xf32>)
// CHECK: "tf.ConcatV2"
func.func @two_groups(%x: tensor<1x8x8x4xf32>, %w: tensor<3x3x2x8xf32>) -> tensor<1x8x8x8xf32> {
  %0 = "tf.Conv2D"(%x, %w) {padding = "SAME", strides = [1, 1, 1, 1]} : (tensor<1x8x8x4xf32>, tensor<3x3x2x8xf32>) -> tensor<1x8x8x8xf32>
  return %0 : tensor<1x8x8x8xf32>
}

// CHECK-LABEL: @one_channel
// CHECK-NEXT: "tf.Conv2D"(%arg0, %arg1)
func.func @one_channel(%x: tensor<1x8x8x1xf32>, %w: tensor<3x3x1x8xf32>) -> tensor<1x8x8x8xf32> {
  %0 = "tf.Conv2D"(%x, %w) {padding = "SAME", strides = [1, 1, 1, 1]} : (tensor<1x8x8x1xf32>, tensor<3x3x1x8xf32>) -> tensor<1x8x8x8xf32>
  return %0 : tensor<1x8x8x8xf32>
}
