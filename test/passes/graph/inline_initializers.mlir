// RUN: tf-opt %s -tf-saved-model-inline-initializers -split-input-file -verify-diagnostics | FileCheck %s

// CHECK-NOT: session_initializer
// CHECK-LABEL: @reads
// CHECK: "tf.AssignVariableOp"
// CHECK: "tf.ReadVariableOp"
module attributes {tf_saved_model.semantics} {
  "tf_saved_model.session_initializer"() {initializers = [@init]} : () -> ()
  func.func @init() attributes {tf_saved_model.exported_names = ["init"]} {
    %one = "tf.Const"() {value = dense<1.0> : tensor<f32>} : () -> tensor<f32>
    %v = "tf.VarHandleOp"() {container = "", shared_name = "v"} : () -> tensor<!tf_type.resource<tensor<f32>>>
    "tf.AssignVariableOp"(%v, %one) : (tensor<!tf_type.resource<tensor<f32>>>, tensor<f32>) -> ()
    return
  }
  func.func @reads() -> (tensor<f32> {tf_saved_model.index_path = ["y"]}) attributes {tf_saved_model.exported_names = ["reads"]} {
    %v = "tf.VarHandleOp"() {container = "", shared_name = "v"} : () -> tensor<!tf_type.resource<tensor<f32>>>
    %y = "tf.ReadVariableOp"(%v) : (tensor<!tf_type.resource<tensor<f32>>>) -> tensor<f32>
    return %y : tensor<f32>
  }
}

// -----

module attributes {tf_saved_model.semantics} {
  "tf_saved_model.session_initializer"() {initializers = [@init]} : () -> ()
  func.func @init() attributes {tf_saved_model.exported_names = ["init"]} {
    %one = "tf.Const"() {value = dense<1.0> : tensor<f32>} : () -> tensor<f32>
    %v = "tf.VarHandleOp"() {container = "", shared_name = "v"} : () -> tensor<!tf_type.resource<tensor<f32>>>
    "tf.AssignVariableOp"(%v, %one) : (tensor<!tf_type.resource<tensor<f32>>>, tensor<f32>) -> ()
    return
  }
  func.func @writes(%x: tensor<f32> {tf_saved_model.index_path = ["x"]}) attributes {tf_saved_model.exported_names = ["writes"]} {
    %v = "tf.VarHandleOp"() {container = "", shared_name = "v"} : () -> tensor<!tf_type.resource<tensor<f32>>>
    // expected-error @+1 {{changes the model's state}}
    "tf.AssignAddVariableOp"(%v, %x) : (tensor<!tf_type.resource<tensor<f32>>>, tensor<f32>) -> ()
    return
  }
}
