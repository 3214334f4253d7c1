// RUN: tf-opt %s -tf-batch-matmul-to-tf-einsum | FileCheck %s

// CHECK-LABEL: @real
func.func @real(%x: tensor<2x3x3xf32>) -> tensor<2x3x3xf32> {
  // CHECK: "...km,...kn->...mn"
  %0 = "tf.BatchMatMulV2"(%x, %x) {adj_x = true} : (tensor<2x3x3xf32>, tensor<2x3x3xf32>) -> tensor<2x3x3xf32>
  return %0 : tensor<2x3x3xf32>
}

// CHECK-LABEL: @conjugated
func.func @conjugated(%x: tensor<2x3x3xcomplex<f32>>) -> tensor<2x3x3xcomplex<f32>> {
  // CHECK: tf.BatchMatMulV2
  %0 = "tf.BatchMatMulV2"(%x, %x) {adj_x = true} : (tensor<2x3x3xcomplex<f32>>, tensor<2x3x3xcomplex<f32>>) -> tensor<2x3x3xcomplex<f32>>
  return %0 : tensor<2x3x3xcomplex<f32>>
}
