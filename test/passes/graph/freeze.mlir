// RUN: tf-opt %s -tf-references-to-resources -tf-saved-model-lift-variables \
// RUN:   -tf-saved-model-optimize-global-tensors \
// RUN:   -tf-saved-model-freeze-global-tensors=allow-mutable-tensors=true | FileCheck %s

!handle = tensor<!tf_type.resource<tensor<f32>>>

module attributes {tf_saved_model.semantics} {
  // CHECK-NOT: sym_name
  // CHECK: is_mutable, sym_name = "written"
  // CHECK-NOT: sym_name
  "tf_saved_model.global_tensor"() {is_mutable, sym_name = "read", type = tensor<f32>, value = dense<1.0> : tensor<f32>} : () -> ()
  "tf_saved_model.global_tensor"() {is_mutable, sym_name = "written", type = tensor<f32>, value = dense<2.0> : tensor<f32>} : () -> ()
  "tf_saved_model.global_tensor"() {is_mutable, sym_name = "unused", type = tensor<f32>, value = dense<3.0> : tensor<f32>} : () -> ()

  // Another signature's write keeps a variable from being frozen.
  // CHECK: @reader(%arg0: {{.*}}bound_input = @written})
  // CHECK-DAG: %[[ONE:.*]] = "tf.Const"() <{value = dense<1.0
  // CHECK-DAG: %[[VALUE:.*]] = "tf.ReadVariableOp"(%arg0)
  // CHECK: "tf.AddV2"(%[[ONE]], %[[VALUE]])
  func.func @reader() -> (tensor<f32> {tf_saved_model.index_path = ["y"]}) attributes {tf_saved_model.exported_names = ["reader"]} {
    %0 = "tf.VariableV2"() {shape = #tf_type.shape<>, shared_name = "read"} : () -> tensor<!tf_type.f32ref>
    %1 = "tf.VarHandleOp"() {shared_name = "written"} : () -> !handle
    %2 = "tf.ReadVariableOp"(%1) : (!handle) -> tensor<f32>
    %3 = "tf.AddV2"(%0, %2) : (tensor<!tf_type.f32ref>, tensor<f32>) -> tensor<f32>
    return %3 : tensor<f32>
  }

  func.func @writer(%x: tensor<f32> {tf_saved_model.index_path = ["x"]}) attributes {tf_saved_model.exported_names = ["writer"]} {
    %0 = "tf.VarHandleOp"() {shared_name = "written"} : () -> !handle
    %1 = "tf.Identity"(%0) : (!handle) -> !handle
    "tf.AssignVariableOp"(%1, %x) : (!handle, tensor<f32>) -> ()
    return
  }
}
