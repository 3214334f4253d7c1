// RUN: tf-opt %s -tf-unroll-batch-matmul | FileCheck %s

// CHECK-LABEL: @static_batch
func.func @static_batch(%x: tensor<2x1x4xf32>, %y: tensor<4x3xf32>) -> tensor<2x1x3xf32> {
  // CHECK-COUNT-2: "tf.MatMul"(%{{.*}}, %arg1)
  // CHECK-NEXT: tf.Pack
  %0 = "tf.BatchMatMulV2"(%x, %y) : (tensor<2x1x4xf32>, tensor<4x3xf32>) -> tensor<2x1x3xf32>
  return %0 : tensor<2x1x3xf32>
}

// CHECK-LABEL: @open_batch
func.func @open_batch(%x: tensor<?x1x4xf32>, %y: tensor<4x3xf32>) -> tensor<?x1x3xf32> {
  // CHECK: tf.BatchMatMulV2
  %0 = "tf.BatchMatMulV2"(%x, %y) : (tensor<?x1x4xf32>, tensor<4x3xf32>) -> tensor<?x1x3xf32>
  return %0 : tensor<?x1x3xf32>
}
