// RUN: tf-opt %s -split-input-file -verify-diagnostics -tf-saved-model-freeze-global-tensors | FileCheck %s

!handle = tensor<!tf_type.resource<tensor<f32>>>

// A callee's own handle reads the constant too.
// CHECK-LABEL: private @read
// CHECK-NEXT: %[[VALUE:.*]] = "tf.Const"() {{.*}}dense<3.0
// CHECK-NEXT: return %[[VALUE]]
module attributes {tf_saved_model.semantics} {
  "tf_saved_model.global_tensor"() {sym_name = "v", type = tensor<f32>, value = dense<3.0> : tensor<f32>} : () -> ()
  func.func @f(%v: !handle {tf_saved_model.bound_input = @v}) attributes {tf_saved_model.exported_names = ["f"]} {
    %0 = func.call @read() : () -> tensor<f32>
    return
  }
  func.func private @read() -> tensor<f32> {
    %v = "tf.VarHandleOp"() {shared_name = "v"} : () -> !handle
    %0 = "tf.ReadVariableOp"(%v) : (!handle) -> tensor<f32>
    return %0 : tensor<f32>
  }
}

// -----

!handle = tensor<!tf_type.resource<tensor<f32>>>

module attributes {tf_saved_model.semantics} {
  "tf_saved_model.global_tensor"() {sym_name = "v", type = tensor<f32>, value = dense<3.0> : tensor<f32>} : () -> ()
  func.func @f(%v: !handle {tf_saved_model.bound_input = @v}) attributes {tf_saved_model.exported_names = ["f"]} {
    %0 = "tf.ReadVariableOp"(%v) : (!handle) -> tensor<f32>
    func.call @write(%0) : (tensor<f32>) -> ()
    return
  }
  func.func private @write(%x: tensor<f32>) {
    %v = "tf.VarHandleOp"() {shared_name = "v"} : () -> !handle
    // expected-error @+1 {{may write the immutable variable}}
    "tf.AssignVariableOp"(%v, %x) : (!handle, tensor<f32>) -> ()
    return
  }
}
