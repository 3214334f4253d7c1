// RUN: tf-tfrt-opt %s -tfrt-sink-in-invariant-ops | FileCheck %s

!handle = tensor<!tf_type.resource<tensor<f32>>>

func.func @main(%x: tensor<f32>) -> tensor<f32> {
  %local = "tf.VarHandleOp"() {shared_name = "cd2c89b7-88b7-44c8-ad83-06c2a9158347"} : () -> !handle
  "tf.AssignVariableOp"(%local, %x) : (!handle, tensor<f32>) -> ()
  %0 = call @read(%local) : (!handle) -> tensor<f32>
  return %0 : tensor<f32>
}

// A copy of an anonymous handle would be another variable.
// CHECK-LABEL: func private @read
// CHECK-NEXT: "tf.ReadVariableOp"(%arg0)
func.func private @read(%variable: !handle) -> tensor<f32> {
  %0 = "tf.ReadVariableOp"(%variable) : (!handle) -> tensor<f32>
  return %0 : tensor<f32>
}
