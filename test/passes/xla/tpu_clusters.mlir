// RUN: tf-opt %s -tf-canonicalize-compile-and-replicate-attributes -tf-tpu-cluster-formation -split-input-file -verify-diagnostics | FileCheck %s

!f = tensor<4xf32>
!var = tensor<!tf_type.resource<tensor<4xf32>>>

// A write that follows the cluster's read stays behind it; one to another variable does not move.
// CHECK-LABEL: @two_replicas
// CHECK-NEXT: "tf.AssignVariableOp"(%arg3
// CHECK-NEXT: %[[ALL:.*]]:2 = tf_device.replicate([%arg0, %arg1] as %[[X:[a-z0-9]*]]
// CHECK-NEXT: "tf_device.cluster"
// CHECK-NEXT: %[[READ:.*]] = "tf.ReadVariableOp"(%arg2) :
// CHECK-NEXT: "tf.Mul"(%[[X]], %[[READ]]) :
// CHECK: num_cores_per_replica = 1
// CHECK: "tf.AssignVariableOp"(%arg2
// CHECK-NEXT: return %[[ALL]]#1
func.func @two_replicas(%a: !f, %b: !f, %v: !var, %w: !var) -> !f {
  "tf.TPUReplicateMetadata"() {_tpu_replicate = "c", num_replicas = 2} : () -> ()
  %x = "tf.TPUReplicatedInput"(%a, %b) : (!f, !f) -> !f
  %read = "tf.ReadVariableOp"(%v) {_tpu_replicate = "c"} : (!var) -> !f
  "tf.AssignVariableOp"(%v, %a) : (!var, !f) -> ()
  "tf.AssignVariableOp"(%w, %a) : (!var, !f) -> ()
  %y = "tf.Mul"(%x, %read) {_tpu_replicate = "c"} : (!f, !f) -> !f
  %out:2 = "tf.TPUReplicatedOutput"(%y) : (!f) -> (!f, !f)
  return %out#1 : !f
}

// -----

func.func @value_leaves_and_returns(%a: tensor<f32>) {
  "tf.TPUReplicateMetadata"() {_tpu_replicate = "c", num_replicas = 1} : () -> ()
  %0 = "tf.Neg"(%a) {_tpu_replicate = "c"} : (tensor<f32>) -> tensor<f32>
  // expected-warning @+2 {{both after and before}}
  // expected-error @+1 {{takes a value from a TPU cluster that needs its result}}
  %1 = "tf.Exp"(%0) : (tensor<f32>) -> tensor<f32>
  %2 = "tf.Neg"(%1) {_tpu_replicate = "c"} : (tensor<f32>) -> tensor<f32>
  return
}
