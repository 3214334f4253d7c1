// RUN: tf-opt %s -split-input-file -verify-diagnostics -tf-resource-op-lifting | FileCheck %s

!handle = tensor<!tf_type.resource<tensor<f32>>>

// The callee would read the old value.
func.func @callee_reads(%x: tensor<f32>) {
  %v = "tf.VarHandleOp"() {shared_name = "v"} : () -> !handle
  // expected-error @+1 {{several handles}}
  "tf_device.cluster"() ({
    "tf.AssignVariableOp"(%v, %x) : (!handle, tensor<f32>) -> ()
    func.call @outer() : () -> ()
    tf_device.return
  }) : () -> ()
  return
}
func.func private @outer() {
  func.call @inner() : () -> ()
  return
}
func.func private @inner() {
  %v = "tf.VarHandleOp"() {shared_name = "v"} : () -> !handle
  %0 = "tf.ReadVariableOp"(%v) : (!handle) -> tensor<f32>
  return
}

// -----

!handle = tensor<!tf_type.resource<tensor<f32>>>

// A variable that nothing writes may have several handles, and another variable is no obstacle.
// CHECK-LABEL: @only_reads
// CHECK: "tf.ReadVariableOp"
// CHECK-NEXT: "tf_device.cluster"
// CHECK: tf_device.return
// CHECK: "tf.AssignVariableOp"
func.func @only_reads() {
  %v = "tf.VarHandleOp"() {shared_name = "v"} : () -> !handle
  %w = "tf.VarHandleOp"() {container = "other", shared_name = "v"} : () -> !handle
  "tf_device.cluster"() ({
    %0 = "tf.ReadVariableOp"(%v) : (!handle) -> tensor<f32>
    "tf.AssignVariableOp"(%w, %0) : (!handle, tensor<f32>) -> ()
    func.call @read() : () -> ()
    tf_device.return
  }) : () -> ()
  return
}
func.func private @read() {
  %v = "tf.VarHandleOp"() {shared_name = "v"} : () -> !handle
  %0 = "tf.ReadVariableOp"(%v) : (!handle) -> tensor<f32>
  return
}

// -----

!handle = tensor<!tf_type.resource<tensor<f32>>>

// A branch gets the variable, and also names it.
func.func @passed_and_named(%p: tensor<i1>) {
  %v = "tf.VarHandleOp"() {shared_name = "v"} : () -> !handle
  "tf_device.cluster"() ({
    // expected-error @+1 {{several handles}}
    "tf.If"(%p, %v) {then_branch = @branch, else_branch = @branch, is_stateless = false}
        : (tensor<i1>, !handle) -> ()
    tf_device.return
  }) : () -> ()
  return
}
func.func private @branch(%passed: !handle) {
  %own = "tf.VarHandleOp"() {shared_name = "v"} : () -> !handle
  %0 = "tf.ReadVariableOp"(%passed) : (!handle) -> tensor<f32>
  "tf.AssignVariableOp"(%own, %0) : (!handle, tensor<f32>) -> ()
  return
}

// -----

!handle = tensor<!tf_type.resource<tensor<f32>>>

// The function that holds the cluster gets one variable twice.
func.func @caller(%v: !handle, %x: tensor<f32>) {
  func.call @holder(%v, %v, %x) : (!handle, !handle, tensor<f32>) -> ()
  return
}
func.func private @holder(%a: !handle, %b: !handle, %x: tensor<f32>) {
  // expected-error @+1 {{several handles}}
  "tf_device.cluster"() ({
    "tf.AssignVariableOp"(%a, %x) : (!handle, tensor<f32>) -> ()
    %0 = "tf.ReadVariableOp"(%b) : (!handle) -> tensor<f32>
    tf_device.return
  }) : () -> ()
  return
}

// -----

!handle = tensor<!tf_type.resource<tensor<f32>>>

// A handle that is chosen at run time.
func.func @chosen(%a: !handle, %b: !handle, %p: tensor<i1>, %x: tensor<f32>) {
  %either = "tf.IfRegion"(%p) ({
    "tf.Yield"(%a) : (!handle) -> ()
  }, {
    "tf.Yield"(%b) : (!handle) -> ()
  }) {is_stateless = true} : (tensor<i1>) -> !handle
  // expected-error @+1 {{several handles}}
  "tf_device.cluster"() ({
    "tf.AssignVariableOp"(%a, %x) : (!handle, tensor<f32>) -> ()
    %0 = "tf.ReadVariableOp"(%either) : (!handle) -> tensor<f32>
    tf_device.return
  }) : () -> ()
  return
}
