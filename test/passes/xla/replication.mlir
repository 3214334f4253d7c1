// RUN: tf-opt %s -tf-hoist-broadcast-read -tf-replicate-invariant-op-hoisting | FileCheck %s

!f = tensor<4xf32>
!var = tensor<!tf_type.resource<tensor<4xf32>>>

// Each replica draws its own numbers, and sees its own write.
// CHECK-LABEL: @main
// CHECK-NEXT: "tf.ReadVariableOp"(%arg0)
// CHECK-NEXT: "tf.Neg"
// CHECK-NEXT: "tf.Shape"(%arg1)
// CHECK-NEXT: tf_device.replicate
// CHECK-NEXT: "tf.RandomUniform"
// CHECK-NEXT: "tf.AssignAddVariableOp"
// CHECK-NEXT: "tf.ReadVariableOp"(%arg0)
func.func @main(%v: !var {tf.device = "/device:CPU:0"}, %a: !f, %b: !f) {
  tf_device.replicate([%a, %b] as %x: !f) {n = 2 : i32} {
    %0 = "tf.ReadVariableOp"(%v) : (!var) -> !f
    %1 = "tf.Neg"(%0) : (!f) -> !f
    %shape = "tf.Shape"(%x) : (!f) -> tensor<1xi32>
    %2 = "tf.RandomUniform"(%shape) : (tensor<1xi32>) -> !f
    "tf.AssignAddVariableOp"(%v, %1) : (!var, !f) -> ()
    %3 = "tf.ReadVariableOp"(%v) : (!var) -> !f
  }
  return
}

// CHECK-LABEL: @each_replica_makes_its_own_updates
// CHECK-NEXT: tf_device.replicate
// CHECK-NEXT: call @bump
// CHECK-NEXT: "tf.MyCustomOp"
func.func @each_replica_makes_its_own_updates(%v: !var, %x: !f) {
  tf_device.replicate {n = 2 : i32} {
    func.call @bump(%v, %x) : (!var, !f) -> ()
    "tf.MyCustomOp"(%v) : (!var) -> ()
    tf_device.return
  }
  return
}
func.func private @bump(%v: !var, %x: !f) {
  "tf.AssignAddVariableOp"(%v, %x) : (!var, !f) -> ()
  return
}
