// RUN: tf-opt %s -tf-functional-to-executor-conversion -tf-executor-break-up-islands -tf-executor-convert-control-to-data-outputs | FileCheck %s

// The second loop's condition reads what its body writes, so it keeps its control output.
// CHECK-LABEL: @main
// CHECK: "tf.While"(%arg0, %arg1, %[[TOKEN:[a-z_0-9]+]]) <{body = @first
// CHECK: "tf.While"(%arg0, %arg1) <{body = @second
func.func @main(%w: tensor<!tf_type.resource<tensor<f32>>>, %v: tensor<f32>) {
  %0:2 = "tf.While"(%w, %v) {cond = @by_value, body = @first, is_stateless = false} : (tensor<!tf_type.resource<tensor<f32>>>, tensor<f32>) -> (tensor<!tf_type.resource<tensor<f32>>>, tensor<f32>)
  %1:2 = "tf.While"(%w, %v) {cond = @by_variable, body = @second, is_stateless = false} : (tensor<!tf_type.resource<tensor<f32>>>, tensor<f32>) -> (tensor<!tf_type.resource<tensor<f32>>>, tensor<f32>)
  return
}

// CHECK-LABEL: func private @first
// CHECK: %[[START:control[_0-9]*]] = tf_executor.island wraps "tf.Identity"(%arg2)
// CHECK: %[[WRITE:.*]] = tf_executor.island(%[[START]]) wraps "tf.AssignVariableOp"
// CHECK: tf_executor.island(%[[WRITE]]) wraps "tf.Identity"(%arg2)
func.func private @first(%w: tensor<!tf_type.resource<tensor<f32>>>, %v: tensor<f32>) -> (tensor<!tf_type.resource<tensor<f32>>>, tensor<f32>) {
  "tf.AssignVariableOp"(%w, %v) : (tensor<!tf_type.resource<tensor<f32>>>, tensor<f32>) -> ()
  return %w, %v : tensor<!tf_type.resource<tensor<f32>>>, tensor<f32>
}

func.func private @second(%w: tensor<!tf_type.resource<tensor<f32>>>, %v: tensor<f32>) -> (tensor<!tf_type.resource<tensor<f32>>>, tensor<f32>) {
  "tf.AssignVariableOp"(%w, %v) : (tensor<!tf_type.resource<tensor<f32>>>, tensor<f32>) -> ()
  return %w, %v : tensor<!tf_type.resource<tensor<f32>>>, tensor<f32>
}

func.func private @by_value(%w: tensor<!tf_type.resource<tensor<f32>>>, %v: tensor<f32>) -> tensor<f32> {
  return %v : tensor<f32>
}

func.func private @by_variable(%w: tensor<!tf_type.resource<tensor<f32>>>, %v: tensor<f32>) -> tensor<f32> {
  %0 = "tf.ReadVariableOp"(%w) : (tensor<!tf_type.resource<tensor<f32>>>) -> tensor<f32>
  return %0 : tensor<f32>
}
