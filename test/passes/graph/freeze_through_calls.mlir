// RUN: tf-opt %s -split-input-file -verify-diagnostics -tf-freeze-variables | FileCheck %s

!handle = tensor<!tf_type.resource<tensor<f32>>>

// CHECK-NOT: sym_name = "read"
// CHECK: sym_name = "written"
"tf_saved_model.global_tensor"() {is_mutable, sym_name = "read", type = tensor<f32>, value = dense<1.0> : tensor<f32>} : () -> ()
"tf_saved_model.global_tensor"() {is_mutable, sym_name = "written", type = tensor<f32>, value = dense<2.0> : tensor<f32>} : () -> ()

// CHECK-LABEL: @main
// CHECK-NEXT: %[[WRITTEN:.*]] = "tf.VarHandleOp"() <{shared_name = "written"}>
// CHECK-NEXT: "tf.While"(%[[WRITTEN]])
func.func @main() {
  %read = "tf.VarHandleOp"() {shared_name = "read"} : () -> !handle
  %written = "tf.VarHandleOp"() {shared_name = "written"} : () -> !handle
  %0:2 = "tf.While"(%read, %written) {cond = @test, body = @step, is_stateless = false} : (!handle, !handle) -> (!handle, !handle)
  return
}

// CHECK-LABEL: @test(%arg0: {{[^,]*}})
func.func private @test(%read: !handle, %written: !handle) -> tensor<f32> {
  %0 = "tf.ReadVariableOp"(%written) : (!handle) -> tensor<f32>
  return %0 : tensor<f32>
}

// CHECK-LABEL: @step(%arg0: {{[^,]*}})
// CHECK-NEXT: %[[ONE:.*]] = "tf.Const"() <{value = dense<1.0
// CHECK-NEXT: "tf.AssignSubVariableOp"(%arg0, %[[ONE]])
func.func private @step(%read: !handle, %written: !handle) -> (!handle, !handle) {
  %0 = "tf.ReadVariableOp"(%read) : (!handle) -> tensor<f32>
  "tf.AssignSubVariableOp"(%written, %0) : (!handle, tensor<f32>) -> ()
  return %read, %written : !handle, !handle
}

// -----

!handle = tensor<!tf_type.resource<tensor<f32>>>

"tf_saved_model.global_tensor"() {sym_name = "v", type = tensor<f32>, value = dense<1.0> : tensor<f32>} : () -> ()

// One read serves two variables, so it stays.
// CHECK-LABEL: @shared_read
// CHECK-NEXT: tf.ReadVariableOp
func.func private @shared_read(%handle: !handle) -> tensor<f32> {
  %0 = "tf.ReadVariableOp"(%handle) : (!handle) -> tensor<f32>
  return %0 : tensor<f32>
}

func.func @main(%other: !handle) {
  %v = "tf.VarHandleOp"() {shared_name = "v"} : () -> !handle
  %0 = call @shared_read(%v) : (!handle) -> tensor<f32>
  %1 = call @shared_read(%other) : (!handle) -> tensor<f32>
  return
}
