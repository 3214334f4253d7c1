// RUN: tf-opt %s -verify-diagnostics -tf-saved-model-lower-variable-ops-to-mlprogram

!handle = tensor<!tf_type.resource<tensor<f32>>>
func.func @main(%x: tensor<f32>) -> tensor<f32> {
  %h = "tf.VarHandleOp"() {container = "", shared_name = "v"} : () -> !handle
  // expected-error @+1 {{can only be read and assigned}}
  "tf.AssignAddVariableOp"(%h, %x) : (!handle, tensor<f32>) -> ()
  %r = "tf.ReadVariableOp"(%h) : (!handle) -> tensor<f32>
  return %r : tensor<f32>
}
