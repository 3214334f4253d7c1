// RUN: tf-opt %s -split-input-file -verify-diagnostics -tf-tpu-partitioned-op-conversion \
// RUN:   -tf-tpu-reorder-replicate-partitioned-inputs -tf-tpu-resource-partition | FileCheck %s

!half = tensor<!tf_type.resource<tensor<2x3xf32>>>
!whole = tensor<!tf_type.resource<tensor<4x3xf32>>>

// CHECK-LABEL: @two_replicas_of_two_cores
// CHECK-NEXT: %[[TOP:.*]] = "tf.TPUReplicatedInput"(%arg0, %arg2)
// CHECK-NEXT: %[[BOTTOM:.*]] = "tf.TPUReplicatedInput"(%arg1, %arg3)
// CHECK-NEXT: "tf.ReadVariableOp"(%[[TOP]])
// CHECK-NEXT: "tf.ReadVariableOp"(%[[BOTTOM]])
// CHECK-NEXT: "tf.TPUPartitionedInputV2"{{.*}}partition_dims = [2, 1]{{.*}} -> tensor<4x3xf32>
// CHECK-NEXT: tf_device.cluster_func
// CHECK-NEXT: %[[PARTS:.*]]:2 = "tf.TPUPartitionedOutputV2"
// CHECK-NEXT: "tf.AssignVariableOp"(%[[TOP]], %[[PARTS]]#0)
// CHECK-NEXT: "tf.AssignVariableOp"(%[[BOTTOM]], %[[PARTS]]#1)
func.func @two_replicas_of_two_cores(%a: !half, %b: !half, %c: !half, %d: !half) {
  %first = "tf.TPUPartitionedInput"(%a, %b) {partition_dim = 0} : (!half, !half) -> !whole
  %second = "tf.TPUPartitionedInput"(%c, %d) {partition_dim = 0} : (!half, !half) -> !whole
  %v = "tf.TPUReplicatedInput"(%first, %second) : (!whole, !whole) -> !whole
  %0 = "tf.ReadVariableOp"(%v) : (!whole) -> tensor<4x3xf32>
  %1 = "tf_device.cluster_func"(%0) {func = @program, use_spmd_for_xla_partitioning = true} : (tensor<4x3xf32>) -> tensor<4x3xf32>
  "tf.AssignVariableOp"(%v, %1) : (!whole, tensor<4x3xf32>) -> ()
  return
}

func.func private @program(tensor<4x3xf32>) -> tensor<4x3xf32>

// -----

func.func @only_one_is_partitioned(%x: tensor<f32>) {
  %0 = "tf.TPUPartitionedInputV2"(%x, %x) {partition_dims = []} : (tensor<f32>, tensor<f32>) -> tensor<f32>
  // expected-error @+1 {{all replicas must be partitioned}}
  %1 = "tf.TPUReplicatedInput"(%x, %0) : (tensor<f32>, tensor<f32>) -> tensor<f32>
  return
}
