// RUN: tf-opt %s -verify-diagnostics -tf-tensor-list-ops-decomposition

func.func @main(%x: tensor<f32>) -> tensor<?xf32> {
  %e = "tf.Const"() {value = dense<> : tensor<0xi32>} : () -> tensor<0xi32>
  %n = "tf.Const"() {value = dense<2> : tensor<i32>} : () -> tensor<i32>
  %l = "tf.TensorListReserve"(%e, %n) : (tensor<0xi32>, tensor<i32>) -> tensor<!tf_type.variant<tensor<f32>>>
  // expected-error @+1 {{may make its list longer}}
  %m = "tf.TensorListSetItem"(%l, %n, %x) {resize_if_index_out_of_bounds = true} : (tensor<!tf_type.variant<tensor<f32>>>, tensor<i32>, tensor<f32>) -> tensor<!tf_type.variant<tensor<f32>>>
  %r = "tf.TensorListStack"(%m, %e) : (tensor<!tf_type.variant<tensor<f32>>>, tensor<0xi32>) -> tensor<?xf32>
  return %r : tensor<?xf32>
}
