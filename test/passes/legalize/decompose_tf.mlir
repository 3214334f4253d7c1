// RUN: litert-opt %s -tfl-decompose-tf | FileCheck %s

// CHECK-LABEL: @hard_swish
// CHECK-NEXT: %[[RESULT:.*]] = "tfl.hard_swish"(%arg0)
// CHECK-NEXT: return %[[RESULT]]
func.func @hard_swish(%x: tensor<4xf32>) -> tensor<4xf32> {
  %three = "tf.Const"() {value = dense<3.0> : tensor<f32>} : () -> tensor<f32>
  %six = "tf.Const"() {value = dense<6.0> : tensor<f32>} : () -> tensor<f32>
  %0 = "tf.AddV2"(%x, %three) : (tensor<4xf32>, tensor<f32>) -> tensor<4xf32>
  %1 = "tf.Relu6"(%0) : (tensor<4xf32>) -> tensor<4xf32>
  %2 = "tf.Mul"(%1, %x) : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  %3 = "tf.RealDiv"(%2, %six) : (tensor<4xf32>, tensor<f32>) -> tensor<4xf32>
  return %3 : tensor<4xf32>
}

// CHECK-LABEL: @einsum_needs_no_transpose
// CHECK-NEXT: "tf.BatchMatMulV2"(%arg1, %arg0) <{adj_x = false, adj_y = true
// CHECK-NEXT: return
func.func @einsum_needs_no_transpose(%keys: tensor<?x5x8xf32>, %queries: tensor<?x3x8xf32>) -> tensor<*xf32> {
  %0 = "tf.Einsum"(%keys, %queries) {equation = "bkd,bqd->bqk"} : (tensor<?x5x8xf32>, tensor<?x3x8xf32>) -> tensor<*xf32>
  return %0 : tensor<*xf32>
}
