// RUN: tf-opt %s -tf-tpu-space-to-depth-pass | FileCheck %s


// CHECK-LABEL: @main
// CHECK-NEXT: "tf.SpaceToDepth"(%arg0){{.*}} -> tensor<1x4x4x12xf32>
func.func @main(%image: tensor<1x8x8x3xf32>, %filter: tensor<3x3x3x2xf32>) {
  %0 = "tf_device.cluster_func"(%image, %filter) {func = @step, num_cores_per_replica = 1} : (tensor<1x8x8x3xf32>, tensor<3x3x3x2xf32>) -> tensor<1x4x4x2xf32>
  return
}

// One pixel of padding becomes a block of two, so the filter gets a zero in front.
// CHECK-LABEL: func private @step
// CHECK: dense<{{\[}}[0, 0], [1, 0], [1, 0], [0, 0]]>
// CHECK: dense<{{\[}}[1, 0], [1, 0], [0, 0], [0, 0]]>
// CHECK: "tf.Conv2D"{{.*}}strides = [1, 1, 1, 1]{{.*}}(tensor<1x5x5x12xf32>, tensor<2x2x12x2xf32>)
func.func private @step(%image: tensor<1x8x8x3xf32>, %filter: tensor<3x3x3x2xf32>) -> tensor<1x4x4x2xf32> {
  %amounts = "tf.Const"() {value = dense<[[0, 0], [1, 1], [1, 1], [0, 0]]> : tensor<4x2xi32>} : () -> tensor<4x2xi32>
  %0 = "tf.Pad"(%image, %amounts) : (tensor<1x8x8x3xf32>, tensor<4x2xi32>) -> tensor<1x10x10x3xf32>
  %1 = "tf.Conv2D"(%0, %filter) {padding = "VALID", strides = [1, 2, 2, 1]} : (tensor<1x10x10x3xf32>, tensor<3x3x3x2xf32>) -> tensor<1x4x4x2xf32>
  return %1 : tensor<1x4x4x2xf32>
}
