// RUN: tf-opt %s -split-input-file -verify-diagnostics -tf-promote-resources-to-args | FileCheck %s

!handle = tensor<!tf_type.resource<tensor<f32>>>

// The callee would go on writing the variable, and not its value.
// expected-error @+1 {{several handles}}
func.func @main(%x: tensor<f32>) -> tensor<f32> {
  %v = "tf.VarHandleOp"() {shared_name = "v"} : () -> !handle
  func.call @write(%x) : (tensor<f32>) -> ()
  %0 = "tf.ReadVariableOp"(%v) : (!handle) -> tensor<f32>
  return %0 : tensor<f32>
}
func.func private @write(%x: tensor<f32>) {
  %v = "tf.VarHandleOp"() {shared_name = "v"} : () -> !handle
  "tf.AssignVariableOp"(%v, %x) : (!handle, tensor<f32>) -> ()
  return
}

// -----

!handle = tensor<!tf_type.resource<tensor<f32>>>

// expected-error @+1 {{several handles}}
func.func @main(%a: !handle {tf._resource_arg_unique_id = 0}, %b: !handle {tf._resource_arg_unique_id = 0},
                %x: tensor<f32>) -> tensor<f32> {
  "tf.AssignVariableOp"(%a, %x) : (!handle, tensor<f32>) -> ()
  %0 = "tf.ReadVariableOp"(%b) : (!handle) -> tensor<f32>
  return %0 : tensor<f32>
}

// -----

!handle = tensor<!tf_type.resource<tensor<f32>>>

// Handles without a name are variables of their own.
// CHECK-LABEL: @main(%arg0: tensor<f32>, %arg1: tensor<f32>
// CHECK-NEXT: return %arg1, %arg0
func.func @main(%x: tensor<f32>) -> tensor<f32> {
  %a = "tf.VarHandleOp"() : () -> !handle
  %b = "tf.VarHandleOp"() : () -> !handle
  "tf.AssignVariableOp"(%a, %x) : (!handle, tensor<f32>) -> ()
  %0 = "tf.ReadVariableOp"(%b) : (!handle) -> tensor<f32>
  return %0 : tensor<f32>
}
