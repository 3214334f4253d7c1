// RUN: tf-opt %s -tf-hoist-loop-invariant -tf-remove-unused-while-results -tf-drop-while-shape-invariant | FileCheck %s
// RUN: tf-opt %s -tf-drop-while-shape-invariant-in-device-cluster | FileCheck %s --check-prefix=OUTSIDE

// Only the read of the variable that the loop leaves alone moves out. Nothing needs %idle.
// CHECK: %[[KEPT:.*]] = "tf.VarHandleOp"() <{shared_name = "kept"}>
// CHECK: "tf.ReadVariableOp"(%[[KEPT]])
// CHECK-NEXT: "tf.WhileRegion"(%arg0) <{is_stateless = false}>
// CHECK: "tf.ReadVariableOp"
// CHECK-NOT: tf.Neg
// OUTSIDE: shape_invariant
func.func @sum(%start: tensor<f32>, %go: tensor<i1>) -> tensor<f32> {
  %kept = "tf.VarHandleOp"() {shared_name = "kept"} : () -> tensor<!tf_type.resource<tensor<f32>>>
  %changed = "tf.VarHandleOp"() {shared_name = "changed"} : () -> tensor<!tf_type.resource<tensor<f32>>>
  %0:2 = "tf.WhileRegion"(%start, %start) ({
  ^bb0(%n: tensor<f32>, %idle: tensor<f32>):
    "tf.Yield"(%go) : (tensor<i1>) -> ()
  }, {
  ^bb0(%n: tensor<f32>, %idle: tensor<f32>):
    %a = "tf.ReadVariableOp"(%kept) : (tensor<!tf_type.resource<tensor<f32>>>) -> tensor<f32>
    %b = "tf.ReadVariableOp"(%changed) : (tensor<!tf_type.resource<tensor<f32>>>) -> tensor<f32>
    %sum = "tf.AddN"(%n, %a, %b) : (tensor<f32>, tensor<f32>, tensor<f32>) -> tensor<f32>
    "tf.AssignVariableOp"(%changed, %sum) : (tensor<!tf_type.resource<tensor<f32>>>, tensor<f32>) -> ()
    %flipped = "tf.Neg"(%idle) : (tensor<f32>) -> tensor<f32>
    "tf.Yield"(%sum, %flipped) : (tensor<f32>, tensor<f32>) -> ()
  }) {is_stateless = false, shape_invariant} : (tensor<f32>, tensor<f32>) -> (tensor<f32>, tensor<f32>)
  return %0#0 : tensor<f32>
}
