// RUN: tf-opt %s -split-input-file -verify-diagnostics -tf-resource-op-lifting | FileCheck %s
// RUN: tf-opt %s -split-input-file -tf-resource-op-lifting-for-main-function | FileCheck %s -check-prefix=MAIN

!handle = tensor<!tf_type.resource<tensor<f32>>>

// A branch that does not write gives the old value. An unknown op keeps its variable inside.
// CHECK-LABEL: @one_branch_writes
// CHECK-NEXT: %[[OLD:.*]] = "tf.ReadVariableOp"(%arg0)
// CHECK-NEXT: %[[NEW:.*]] = "tf_device.cluster"
// CHECK: "tf.Yield"(%arg3)
// CHECK: "tf.Yield"(%[[OLD]])
// CHECK: "tf.AssignVariableOp"(%arg1, %arg3)
// CHECK: "tf.Unknown"(%arg1)
// CHECK: "tf.AssignVariableOp"(%arg0, %[[NEW]])
func.func @one_branch_writes(%lifted: !handle, %kept: !handle, %condition: tensor<i1>, %x: tensor<f32>) {
  "tf_device.cluster"() ({
    "tf.IfRegion"(%condition) ({
      "tf.AssignVariableOp"(%lifted, %x) : (!handle, tensor<f32>) -> ()
      "tf.Yield"() : () -> ()
    }, {
      "tf.Yield"() : () -> ()
    }) {is_stateless = false} : (tensor<i1>) -> ()
    "tf.AssignVariableOp"(%kept, %x) : (!handle, tensor<f32>) -> ()
    "tf.Unknown"(%kept) : (!handle) -> ()
    tf_device.return
  }) : () -> ()
  return
}

// -----

!handle = tensor<!tf_type.resource<tensor<f32>>>

// The callee's two arguments are one variable, so its read sees its write.
// CHECK-LABEL: private @write_then_read_resource_lifted(%arg0: tensor<f32>, %arg1: tensor<f32>)
// CHECK-NEXT: return %arg1, %arg1
func.func @passed_twice(%x: tensor<f32>) -> tensor<f32> {
  %one = "tf.VarHandleOp"() {shared_name = "v"} : () -> !handle
  %same = "tf.VarHandleOp"() {shared_name = "v"} : () -> !handle
  %0 = "tf_device.cluster"() ({
    %1 = "tf.StatefulPartitionedCall"(%one, %same, %x) {f = @write_then_read} : (!handle, !handle, tensor<f32>) -> tensor<f32>
    tf_device.return %1 : tensor<f32>
  }) : () -> tensor<f32>
  return %0 : tensor<f32>
}

// MAIN-LABEL: @main
// MAIN-NEXT: "tf.ReadVariableOp"(%arg0)
// MAIN-NEXT: "tf.ReadVariableOp"(%arg1)
// MAIN-NEXT: f = @write_then_read_resource_lifted
// MAIN-NEXT: "tf.AssignVariableOp"(%arg0,
func.func @main(%one: !handle, %other: !handle, %x: tensor<f32>) {
  %0 = "tf.StatefulPartitionedCall"(%one, %other, %x) {f = @write_then_read} : (!handle, !handle, tensor<f32>) -> tensor<f32>
  return
}

func.func private @write_then_read(%to: !handle, %from: !handle, %x: tensor<f32>) -> tensor<f32> {
  "tf.AssignVariableOp"(%to, %x) : (!handle, tensor<f32>) -> ()
  %0 = "tf.ReadVariableOp"(%from) : (!handle) -> tensor<f32>
  return %0 : tensor<f32>
}

// -----

!handle = tensor<!tf_type.resource<tensor<f32>>>

func.func @swaps(%a: !handle, %b: !handle, %more: tensor<i1>) {
  "tf_device.cluster"() ({
    // expected-error @+1 {{may be one of several resources}}
    %0:2 = "tf.WhileRegion"(%a, %b) ({
    ^bb0(%first: !handle, %second: !handle):
      "tf.Yield"(%more) : (tensor<i1>) -> ()
    }, {
    ^bb0(%first: !handle, %second: !handle):
      "tf.Yield"(%second, %first) : (!handle, !handle) -> ()
    }) {is_stateless = false} : (!handle, !handle) -> (!handle, !handle)
    tf_device.return
  }) : () -> ()
  return
}
