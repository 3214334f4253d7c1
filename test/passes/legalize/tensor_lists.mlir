// RUN: litert-opt -tfl-lower-static-tensor-list %s | FileCheck %s
// RUN: litert-opt -tfl-lower-static-tensor-list=allow-tensorlist-pass-through=false -verify-diagnostics %s
// RUN: not litert-opt -tfl-lower-static-tensor-list=enable-dynamic-update-slice=false %s 2>&1 | FileCheck %s --check-prefix=REFUSED

// REFUSED: always set by a dynamic update

// CHECK-LABEL: @made_here
// CHECK-NOT: TensorList
// CHECK: return %arg0
func.func @made_here(%rows: tensor<3x2xf32>) -> tensor<3x2xf32> {
  %shape = "tf.Const"() {value = dense<2> : tensor<1xi32>} : () -> tensor<1xi32>
  %list = "tf.TensorListFromTensor"(%rows, %shape) : (tensor<3x2xf32>, tensor<1xi32>) -> tensor<!tf_type.variant<tensor<2xf32>>>
  %all = "tf.TensorListStack"(%list, %shape) : (tensor<!tf_type.variant<tensor<2xf32>>>, tensor<1xi32>) -> tensor<3x2xf32>
  return %all : tensor<3x2xf32>
}

// CHECK-LABEL: @given
// CHECK: tf.TensorListLength
func.func @given(%list: tensor<!tf_type.variant>) -> tensor<i32> {
  // expected-error @below {{its list cannot become a tensor}}
  %length = "tf.TensorListLength"(%list) : (tensor<!tf_type.variant>) -> tensor<i32>
  return %length : tensor<i32>
}
