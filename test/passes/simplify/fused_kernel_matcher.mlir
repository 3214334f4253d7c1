// RUN: tf-opt %s -tf-fused-kernel-matcher | FileCheck %s

// CHECK-LABEL: @one_device
func.func @one_device(%x: tensor<2x2xf32>, %bias: tensor<2xf32>) -> tensor<2x2xf32> {
  // CHECK: fused_ops = ["BiasAdd", "Relu"]
  %0 = "tf.MatMul"(%x, %x) : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x2xf32>
  %1 = "tf.BiasAdd"(%0, %bias) : (tensor<2x2xf32>, tensor<2xf32>) -> tensor<2x2xf32>
  %2 = "tf.Relu"(%1) : (tensor<2x2xf32>) -> tensor<2x2xf32>
  return %2 : tensor<2x2xf32>
}

// CHECK-LABEL: @two_devices
func.func @two_devices(%x: tensor<2x2xf32>, %bias: tensor<2xf32>) -> tensor<2x2xf32> {
  // CHECK: fused_ops = ["BiasAdd"]
  %0 = "tf.MatMul"(%x, %x) : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x2xf32>
  %1 = "tf.BiasAdd"(%0, %bias) : (tensor<2x2xf32>, tensor<2xf32>) -> tensor<2x2xf32>
  %2 = "tf.Relu"(%1) {device = "/GPU:0"} : (tensor<2x2xf32>) -> tensor<2x2xf32>
  return %2 : tensor<2x2xf32>
}
