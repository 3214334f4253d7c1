// RUN: tf-opt %s -tf-promote-resources-to-args | FileCheck %s

!handle = tensor<!tf_type.resource<tensor<f32>>>

// Both handles name one variable, so the read sees the write.
// CHECK: "tf.IfRegion"
// CHECK-NEXT: "tf.Yield"(%arg1, %arg1)
func.func @main(%flag: tensor<i1>, %x: tensor<f32>) -> tensor<f32> {
  %one = "tf.VarHandleOp"() {shared_name = "v"} : () -> !handle
  %other = "tf.VarHandleOp"() {shared_name = "v"} : () -> !handle
  %0 = "tf.IfRegion"(%flag) ({
    "tf.AssignVariableOp"(%one, %x) : (!handle, tensor<f32>) -> ()
    %1 = "tf.ReadVariableOp"(%other) : (!handle) -> tensor<f32>
    "tf.Yield"(%1) : (tensor<f32>) -> ()
  }, {
    "tf.Yield"(%x) : (tensor<f32>) -> ()
  }) {is_stateless = false} : (tensor<i1>) -> tensor<f32>
  return %0 : tensor<f32>
}
