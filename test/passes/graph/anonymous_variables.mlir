// RUN: tf-opt %s -tf-name-anonymous-variables | FileCheck %s

!handle = tensor<!tf_type.resource<tensor<f32>>>

// CHECK: 347_0"
// CHECK-NEXT: 347_1"
// CHECK-NEXT: %[[NAMED:.*]] = {{.*}} = "v"
// CHECK-NEXT: "tf.DestroyResourceOp"(%[[NAMED]])
func.func @main() {
  %0 = "tf.VarHandleOp"() {shared_name = "cd2c89b7-88b7-44c8-ad83-06c2a9158347"} : () -> !handle
  %1 = "tf.VarHandleOp"() {shared_name = "cd2c89b7-88b7-44c8-ad83-06c2a9158347"} : () -> !handle
  %2 = "tf.VarHandleOp"() {shared_name = "v"} : () -> !handle
  "tf.DestroyResourceOp"(%0) : (!handle) -> ()
  "tf.DestroyResourceOp"(%2) : (!handle) -> ()
  return
}
