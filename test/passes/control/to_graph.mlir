// RUN: tf-opt %s -tf-functional-to-executor-conversion -tf-executor-break-up-islands -tf-verify-for-export | FileCheck %s
// RUN: tf-opt %s -tf-functional-to-executor-conversion -tf-executor-split-into-island-per-op -tf-executor-update-control-dependencies | FileCheck %s

// A write waits for the read of its own variable, and not for the other.
// CHECK-LABEL: @two_variables
// CHECK: %[[READ:control[_0-9]*]] = tf_executor.island wraps "tf.ReadVariableOp"(%arg0)
// CHECK: tf_executor.island wraps "tf.AssignVariableOp"(%arg1, %arg2)
// CHECK: tf_executor.island(%[[READ]]) wraps "tf.AssignVariableOp"(%arg0, %arg2)
func.func @two_variables(%a: tensor<!tf_type.resource<tensor<f32>>>, %b: tensor<!tf_type.resource<tensor<f32>>>, %v: tensor<f32>) -> tensor<f32> {
  %0 = "tf.ReadVariableOp"(%a) : (tensor<!tf_type.resource<tensor<f32>>>) -> tensor<f32>
  "tf.AssignVariableOp"(%b, %v) : (tensor<!tf_type.resource<tensor<f32>>>, tensor<f32>) -> ()
  "tf.AssignVariableOp"(%a, %v) : (tensor<!tf_type.resource<tensor<f32>>>, tensor<f32>) -> ()
  return %0 : tensor<f32>
}

// The callee reaches the variable by its name.
// CHECK-LABEL: @hidden_write
// CHECK: %[[CALL:.*]] = tf_executor.island wraps "tf.StatefulPartitionedCall"
// CHECK: tf_executor.island(%[[CALL]]) wraps "tf.ReadVariableOp"
func.func @hidden_write(%other: tensor<!tf_type.resource<tensor<f32>>>, %v: tensor<f32>) -> tensor<f32> {
  %w = "tf.VarHandleOp"() {shared_name = "w"} : () -> tensor<!tf_type.resource<tensor<f32>>>
  "tf.StatefulPartitionedCall"(%other, %v) {f = @write} : (tensor<!tf_type.resource<tensor<f32>>>, tensor<f32>) -> ()
  %0 = "tf.ReadVariableOp"(%w) : (tensor<!tf_type.resource<tensor<f32>>>) -> tensor<f32>
  return %0 : tensor<f32>
}

func.func private @write(%other: tensor<!tf_type.resource<tensor<f32>>>, %v: tensor<f32>) {
  %w = "tf.VarHandleOp"() {shared_name = "w"} : () -> tensor<!tf_type.resource<tensor<f32>>>
  "tf.AssignVariableOp"(%w, %v) : (tensor<!tf_type.resource<tensor<f32>>>, tensor<f32>) -> ()
  return
}

// The loop swaps its handles, so that either variable may be written.
// CHECK-LABEL: @swapped
// CHECK: %[[READ:control[_0-9]*]] = tf_executor.island wraps "tf.ReadVariableOp"(%arg1)
// CHECK: tf_executor.island(%[[READ]]) wraps "tf.WhileRegion"
func.func @swapped(%a: tensor<!tf_type.resource<tensor<f32>>>, %b: tensor<!tf_type.resource<tensor<f32>>>, %go: tensor<i1>, %v: tensor<f32>) -> tensor<f32> {
  %0 = "tf.ReadVariableOp"(%b) : (tensor<!tf_type.resource<tensor<f32>>>) -> tensor<f32>
  %1:2 = "tf.WhileRegion"(%a, %b) ({
  ^bb0(%p: tensor<!tf_type.resource<tensor<f32>>>, %q: tensor<!tf_type.resource<tensor<f32>>>):
    "tf.Yield"(%go) : (tensor<i1>) -> ()
  }, {
  ^bb0(%p: tensor<!tf_type.resource<tensor<f32>>>, %q: tensor<!tf_type.resource<tensor<f32>>>):
    "tf.AssignVariableOp"(%p, %v) : (tensor<!tf_type.resource<tensor<f32>>>, tensor<f32>) -> ()
    "tf.Yield"(%q, %p) : (tensor<!tf_type.resource<tensor<f32>>>, tensor<!tf_type.resource<tensor<f32>>>) -> ()
  }) {is_stateless = false} : (tensor<!tf_type.resource<tensor<f32>>>, tensor<!tf_type.resource<tensor<f32>>>) -> (tensor<!tf_type.resource<tensor<f32>>>, tensor<!tf_type.resource<tensor<f32>>>)
  return %0 : tensor<f32>
}
