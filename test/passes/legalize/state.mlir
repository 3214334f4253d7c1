// RUN: litert-opt %s -split-input-file -tfl-analyze-variables-pass -tfl-legalize-variables-tf -tfl-legalize-hashtables-tf -tfl-legalize-tensorlist | FileCheck %s

!handle = tensor<!tf_type.resource<tensor<f32>>>

// CHECK-LABEL: @assigned
// CHECK-NEXT: "tfl.var_handle"
// CHECK-NEXT: "tfl.assign_variable"
func.func @assigned(%x: tensor<f32>) {
  %0 = "tf.VarHandleOp"() {container = "", shared_name = "total"} : () -> !handle
  "tf.AssignVariableOp"(%0, %x) : (!handle, tensor<f32>) -> ()
  return
}

// -----

!handle = tensor<!tf_type.resource<tensor<f32>>>

// CHECK-LABEL: @updated_by_tensorflow
// CHECK-NEXT: "tf.VarHandleOp"
func.func @updated_by_tensorflow(%x: tensor<f32>) {
  %0 = "tf.VarHandleOp"() {container = "", shared_name = "total"} : () -> !handle
  "tf.AssignSubVariableOp"(%0, %x) : (!handle, tensor<f32>) -> ()
  return
}

// -----

!table = tensor<!tf_type.resource>

// The runtime's tables take only one default.
// CHECK-LABEL: @tables
// CHECK: "tfl.hashtable_find"
// CHECK: "tf.LookupTableFindV2"
func.func @tables(%words: tensor<2x!tf_type.string>, %default: tensor<i64>) -> tensor<2xi64> {
  %0 = "tf.HashTableV2"() {shared_name = "first", key_dtype = !tf_type.string, value_dtype = i64} : () -> !table
  %1 = "tf.LookupTableFindV2"(%0, %words, %default) : (!table, tensor<2x!tf_type.string>, tensor<i64>) -> tensor<2xi64>
  %2 = "tf.HashTableV2"() {shared_name = "second", key_dtype = !tf_type.string, value_dtype = i64} : () -> !table
  %3 = "tf.LookupTableFindV2"(%2, %words, %1) : (!table, tensor<2x!tf_type.string>, tensor<2xi64>) -> tensor<2xi64>
  return %3 : tensor<2xi64>
}

// -----

!list = tensor<!tf_type.variant<tensor<*xf32>>>

// CHECK-LABEL: @list
// CHECK-NEXT: custom_code = "TensorListPushBack"
func.func @list(%list: !list, %x: tensor<f32>) -> !list {
  %0 = "tf.TensorListPushBack"(%list, %x) : (!list, tensor<f32>) -> !list
  return %0 : !list
}

// -----

!list = tensor<!tf_type.variant<tensor<*xf32>>>

// CHECK-LABEL: @list_without_a_kernel
// CHECK-NOT: tfl.custom
func.func @list_without_a_kernel(%list: !list, %x: tensor<f32>, %size: tensor<i32>) -> !list {
  %0 = "tf.TensorListPushBack"(%list, %x) : (!list, tensor<f32>) -> !list
  %1 = "tf.TensorListResize"(%0, %size) : (!list, tensor<i32>) -> !list
  return %1 : !list
}
