// RUN: tf-opt %s -tf-layout-optimization=force-data-format=NHWC | FileCheck %s

// CHECK-LABEL: @transposes_cancel
func.func @transposes_cancel(%x: tensor<1x3x8x8xf32>, %bias: tensor<3xf32>) -> tensor<1x3xf32> {
  // CHECK: "tf.Transpose"(%arg0,
  // CHECK-NOT: tf.Transpose
  // CHECK: "tf.MaxPool"{{.*}}"NHWC"{{.*}}ksize = [1, 2, 1, 1]
  // CHECK-NOT: tf.Transpose
  // CHECK: "tf.Mean"{{.*}}(tensor<1x4x8x3xf32>,
  %0 = "tf.BiasAdd"(%x, %bias) {data_format = "NCHW"} : (tensor<1x3x8x8xf32>, tensor<3xf32>) -> tensor<1x3x8x8xf32>
  %1 = "tf.Tanh"(%0) : (tensor<1x3x8x8xf32>) -> tensor<1x3x8x8xf32>
  %2 = "tf.MaxPool"(%1) {data_format = "NCHW", ksize = [1, 1, 2, 1], padding = "VALID", strides = [1, 1, 2, 1]}
      : (tensor<1x3x8x8xf32>) -> tensor<1x3x4x8xf32>
  %axes = "tf.Const"() {value = dense<[2, 3]> : tensor<2xi32>} : () -> tensor<2xi32>
  %3 = "tf.Mean"(%2, %axes) : (tensor<1x3x4x8xf32>, tensor<2xi32>) -> tensor<1x3xf32>
  return %3 : tensor<1x3xf32>
}

// Without the transpose, the axes that remain would be in another order.
// CHECK-LABEL: @mean_of_other_axes
func.func @mean_of_other_axes(%x: tensor<2x2x2xf32>) -> tensor<2x2xf32> {
  // CHECK: tf.Transpose
  // CHECK: tf.Mean
  %order = "tf.Const"() {value = dense<[2, 1, 0]> : tensor<3xi32>} : () -> tensor<3xi32>
  %axis = "tf.Const"() {value = dense<1> : tensor<1xi32>} : () -> tensor<1xi32>
  %0 = "tf.Transpose"(%x, %order) : (tensor<2x2x2xf32>, tensor<3xi32>) -> tensor<2x2x2xf32>
  %1 = "tf.Mean"(%0, %axis) : (tensor<2x2x2xf32>, tensor<1xi32>) -> tensor<2x2xf32>
  return %1 : tensor<2x2xf32>
}
