// RUN: tf-opt %s -tf-fold-constants | FileCheck %s

// CHECK-LABEL: @static_sizes_of_an_open_shape
// CHECK-NEXT: %[[THREE:.*]] = "tf.Const"() <{value = dense<3> : tensor<i32>}>
// CHECK-NEXT: return %[[THREE]]
func.func @static_sizes_of_an_open_shape(%x: tensor<?x3xf32>) -> tensor<*xi32> {
  %same = "tf.Identity"(%x) : (tensor<?x3xf32>) -> tensor<*xf32>
  %shape = "tf.Shape"(%same) : (tensor<*xf32>) -> tensor<*xi32>
  %sizes:2 = "tf.Unpack"(%shape) : (tensor<*xi32>) -> (tensor<*xi32>, tensor<*xi32>)
  return %sizes#1 : tensor<*xi32>
}

// A large result prints like any constant, and one that would bloat the file is not computed.
// CHECK-LABEL: @budget
// CHECK: dense<1.000000e+00> : tensor<100x100xf32>
// CHECK: "tf.Fill"
func.func @budget() -> (tensor<*xf32>, tensor<*xf32>) {
  %one = "tf.Const"() {value = dense<1.0> : tensor<f32>} : () -> tensor<f32>
  %large = "tf.Const"() {value = dense<100> : tensor<2xi32>} : () -> tensor<2xi32>
  %huge = "tf.Const"() {value = dense<100000> : tensor<2xi32>} : () -> tensor<2xi32>
  %0 = "tf.Fill"(%large, %one) : (tensor<2xi32>, tensor<f32>) -> tensor<*xf32>
  %1 = "tf.Fill"(%huge, %one) : (tensor<2xi32>, tensor<f32>) -> tensor<*xf32>
  return %0, %1 : tensor<*xf32>, tensor<*xf32>
}

// CHECK-LABEL: @division_by_zero_stays
// CHECK: "tf.FloorDiv"
func.func @division_by_zero_stays() -> tensor<i32> {
  %zero = "tf.Const"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
  %0 = "tf.FloorDiv"(%zero, %zero) : (tensor<i32>, tensor<i32>) -> tensor<i32>
  return %0 : tensor<i32>
}

// CHECK-LABEL: @unused_branches
// CHECK-NEXT: return
func.func @unused_branches(%condition: tensor<i1>, %x: tensor<f32>) {
  %0 = "tf.IfRegion"(%condition) ({
    %1 = "tf.Neg"(%x) : (tensor<f32>) -> tensor<f32>
    "tf.Yield"(%1) : (tensor<f32>) -> ()
  }, {
    "tf.Yield"(%x) : (tensor<f32>) -> ()
  }) {is_stateless = true} : (tensor<i1>) -> tensor<f32>
  return
}
