// RUN: tf-opt %s -tf-einsum | FileCheck %s

// CHECK-LABEL: @ranked
func.func @ranked(%x: tensor<?x3xf32>, %y: tensor<5x3xf32>) -> tensor<?x5xf32> {
  // CHECK: %[[Y:.*]] = "tf.Transpose"(%arg1,
  // CHECK: "tf.BatchMatMulV2"(%arg0, %[[Y]])
  %0 = "tf.Einsum"(%x, %y) {equation = "ik,jk->ij"} : (tensor<?x3xf32>, tensor<5x3xf32>) -> tensor<?x5xf32>
  return %0 : tensor<?x5xf32>
}

// CHECK-LABEL: @unranked
func.func @unranked(%x: tensor<*xf32>, %y: tensor<5x3xf32>) -> tensor<?x5xf32> {
  // CHECK: tf.Einsum
  %0 = "tf.Einsum"(%x, %y) {equation = "ik,jk->ij"} : (tensor<*xf32>, tensor<5x3xf32>) -> tensor<?x5xf32>
  return %0 : tensor<?x5xf32>
}
