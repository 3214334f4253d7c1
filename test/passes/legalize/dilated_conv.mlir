// RUN: litert-opt %s -tfl-identify-dilated-conv | FileCheck %s

// CHECK-LABEL: @dilated
// CHECK-NEXT: %[[RESULT:.*]] = "tf.Conv2D"(%arg0, %arg1) <{dilations = [1, 2, 2, 1], padding = "SAME"
// CHECK-NEXT: return %[[RESULT]]
func.func @dilated(%x: tensor<1x8x8x1xf32>, %w: tensor<3x3x1x1xf32>) -> tensor<1x8x8x1xf32> {
  %block = "tf.Const"() {value = dense<2> : tensor<2xi32>} : () -> tensor<2xi32>
  %pads = "tf.Const"() {value = dense<2> : tensor<2x2xi32>} : () -> tensor<2x2xi32>
  %crops = "tf.Const"() {value = dense<0> : tensor<2x2xi32>} : () -> tensor<2x2xi32>
  %0 = "tf.SpaceToBatchND"(%x, %block, %pads) : (tensor<1x8x8x1xf32>, tensor<2xi32>, tensor<2x2xi32>) -> tensor<4x6x6x1xf32>
  %1 = "tf.Conv2D"(%0, %w) {padding = "VALID", strides = [1, 1, 1, 1]} : (tensor<4x6x6x1xf32>, tensor<3x3x1x1xf32>) -> tensor<4x4x4x1xf32>
  %2 = "tf.BatchToSpaceND"(%1, %block, %crops) : (tensor<4x4x4x1xf32>, tensor<2xi32>, tensor<2x2xi32>) -> tensor<1x8x8x1xf32>
  return %2 : tensor<1x8x8x1xf32>
}

// As many zeros as SAME adds, but all in front.
// CHECK-LABEL: @causal
// CHECK: %[[PADDED:.*]] = "tf.Pad"(%arg0
// CHECK-NEXT: "tf.Conv2D"(%[[PADDED]], %arg1) <{dilations = [1, 2, 2, 1], padding = "VALID"
func.func @causal(%x: tensor<1x8x8x1xf32>, %w: tensor<3x3x1x1xf32>) -> tensor<1x8x8x1xf32> {
  %block = "tf.Const"() {value = dense<2> : tensor<2xi32>} : () -> tensor<2xi32>
  %pads = "tf.Const"() {value = dense<[[4, 0], [4, 0]]> : tensor<2x2xi32>} : () -> tensor<2x2xi32>
  %crops = "tf.Const"() {value = dense<0> : tensor<2x2xi32>} : () -> tensor<2x2xi32>
  %0 = "tf.SpaceToBatchND"(%x, %block, %pads) : (tensor<1x8x8x1xf32>, tensor<2xi32>, tensor<2x2xi32>) -> tensor<4x6x6x1xf32>
  %1 = "tf.Conv2D"(%0, %w) {padding = "VALID", strides = [1, 1, 1, 1]} : (tensor<4x6x6x1xf32>, tensor<3x3x1x1xf32>) -> tensor<4x4x4x1xf32>
  %2 = "tf.BatchToSpaceND"(%1, %block, %crops) : (tensor<4x4x4x1xf32>, tensor<2xi32>, tensor<2x2xi32>) -> tensor<1x8x8x1xf32>
  return %2 : tensor<1x8x8x1xf32>
}
