// RUN: tf-opt %s -tf-annotate-parameter-replication -tf-device-mark-input-output-aliases -tf-tpu-sharding-identification | FileCheck %s

!f = tensor<4xf32>
!var = tensor<!tf_type.resource<tensor<4xf32>>>

// CHECK: input_sharding_configuration = ["{devices=[2]0,1}", "", ""]
// CHECK-SAME: output_sharding_configuration = ["{devices=[2]0,1}"]
func.func @main(%v: !var, %a: !f, %b: !f, %scale: tensor<f32>) {
  tf_device.replicate([%a, %b] as %x: !f) {n = 2 : i32} {
    %old = "tf.ReadVariableOp"(%v) : (!var) -> !f
    %new = "tf_device.cluster_func"(%old, %x, %scale) {func = @step, num_cores_per_replica = 2, use_spmd_for_xla_partitioning = true} : (!f, !f, tensor<f32>) -> !f
    "tf.AssignVariableOp"(%v, %new) : (!var, !f) -> ()
  }
  return
}

// The scalar is broadcast, so the annotation says nothing about it.
// CHECK-LABEL: func private @step
// CHECK-SAME: %arg0: tensor<4xf32> {mhlo.is_same_data_across_replicas = true, {{.*}}tf.aliasing_output = 0
// CHECK-SAME: %arg1: tensor<4xf32> {mhlo.sharding = ""}
func.func private @step(%old: !f, %x: !f, %scale: tensor<f32>) -> !f {
  %0 = "tf.Mul"(%old, %scale) : (!f, tensor<f32>) -> !f
  %1 = "tf.XlaSharding"(%0) {_XlaSharding = "{devices=[2]0,1}"} : (!f) -> !f
  %2 = "tf.Opaque"(%1, %x) : (!f, !f) -> !f
  return %2 : !f
}
