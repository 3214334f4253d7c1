// RUN: tf-opt %s -tf-promote-resources-to-args | FileCheck %s
// RUN: tf-opt %s -tf-promote-var-handles-to-args | FileCheck %s -check-prefix=HANDLES

!handle = tensor<!tf_type.resource<tensor<f32>>>

// CHECK: @main(%arg0: tensor<f32> {tf.aliasing_output = 0 : i64})
// CHECK-SAME: -> (tensor<f32>, tensor<f32> {tf.resource_name = "previous"})
// CHECK-NEXT: %[[NEW:.*]] = "tf.Neg"(%arg0)
// CHECK-NEXT: return %[[NEW]], %arg0
// HANDLES: %arg1: {{.*}} {tf.resource_name = "previous"})
// HANDLES: "tf.AssignVariableOp"(%arg1,
func.func @main(%current: !handle) {
  %previous = "tf.VarHandleOp"() {shared_name = "previous"} : () -> !handle
  %0 = "tf.ReadVariableOp"(%current) : (!handle) -> tensor<f32>
  %1 = "tf.Neg"(%0) : (tensor<f32>) -> tensor<f32>
  "tf.AssignVariableOp"(%previous, %0) : (!handle, tensor<f32>) -> ()
  "tf.AssignVariableOp"(%current, %1) : (!handle, tensor<f32>) -> ()
  return
}
