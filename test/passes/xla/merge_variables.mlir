// RUN: tf-opt %s -tf-tpu-merge-variables-with-execute | FileCheck %s

!f = tensor<4xf32>
!var = tensor<!tf_type.resource<tensor<4xf32>>>
!key = tensor<3x!tf_type.string>

// The second variable is written after its read, and the third is on the host.
// CHECK: "tf.TPUExecuteAndUpdateVariables"(%arg0, %{{[0-9]}}, %{{[0-9]}}, %arg4)
// CHECK-SAME: device_var_reads_indices = [0], device_var_updates_indices = [1]
// CHECK-SAME: -> tensor<4xf32>
// CHECK: "tf.AssignVariableOp"(%arg2
// CHECK-NEXT: return
func.func @main(%u: !var {tf.device = "/device:TPU:0"}, %v: !var {tf.device = "/device:TPU:0"},
                %w: !var {tf.device = "/device:CPU:0"}, %x: !f, %key: !key) {
  %a = "tf.ReadVariableOp"(%u) : (!var) -> !f
  %b = "tf.ReadVariableOp"(%v) : (!var) -> !f
  %c = "tf.ReadVariableOp"(%w) : (!var) -> !f
  "tf.AssignVariableOp"(%v, %x) : (!var, !f) -> ()
  %new:2 = "tf_device.launch"() ({
    %0:2 = "tf.TPUExecute"(%a, %b, %c, %key) : (!f, !f, !f, !key) -> (!f, !f)
    tf_device.return %0#0, %0#1 : !f, !f
  }) {device = "/device:TPU:0"} : () -> (!f, !f)
  "tf.AssignVariableOp"(%w, %new#0) : (!var, !f) -> ()
  "tf.AssignVariableOp"(%u, %new#1) : (!var, !f) -> ()
  return
}
