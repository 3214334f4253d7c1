// RUN: tf-opt %s -tf-gpu-op-fusion | FileCheck %s

// CHECK-LABEL: @same_shape
func.func @same_shape(%x: tensor<1x2x2x3xf32>, %p: tensor<3xf32>, %side: tensor<1x2x2x3xf32>) -> tensor<1x2x2x3xf32> {
  // CHECK: "tf._FusedBatchNormEx"(%arg0, %arg1, %arg1, %arg1, %arg1, %arg2) <{activation_mode = "Relu"
  %0:6 = "tf.FusedBatchNormV3"(%x, %p, %p, %p, %p) {is_training = false}
      : (tensor<1x2x2x3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>)
      -> (tensor<1x2x2x3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>)
  %1 = "tf.AddV2"(%0#0, %side) : (tensor<1x2x2x3xf32>, tensor<1x2x2x3xf32>) -> tensor<1x2x2x3xf32>
  %2 = "tf.Relu"(%1) : (tensor<1x2x2x3xf32>) -> tensor<1x2x2x3xf32>
  return %2 : tensor<1x2x2x3xf32>
}

// CHECK-LABEL: @broadcast
func.func @broadcast(%x: tensor<1x2x2x3xf32>, %p: tensor<3xf32>, %side: tensor<3xf32>) -> tensor<1x2x2x3xf32> {
  // CHECK-NOT: "tf._FusedBatchNormEx"(%arg0, %arg1, %arg1, %arg1, %arg1, %arg2) <{activation_mode = "Relu"
  %0:6 = "tf.FusedBatchNormV3"(%x, %p, %p, %p, %p) {is_training = false}
      : (tensor<1x2x2x3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>)
      -> (tensor<1x2x2x3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>)
  %1 = "tf.AddV2"(%0#0, %side) : (tensor<1x2x2x3xf32>, tensor<3xf32>) -> tensor<1x2x2x3xf32>
  %2 = "tf.Relu"(%1) : (tensor<1x2x2x3xf32>) -> tensor<1x2x2x3xf32>
  return %2 : tensor<1x2x2x3xf32>
}
