// RUN: tf-opt %s -tf-tpu-colocate-composite-resource-ops -tf-hoist-replicate-invariant-resource-writes \
// RUN:   -tf-tpu-parallel-execute-sink-resource-write -tf-tpu-resource-read-for-write | FileCheck %s

!handle = tensor<!tf_type.resource<tensor<f32>>>

// CHECK-LABEL: @colocate
// CHECK: "tf_device.launch"() <{device = "CORE"}>
// CHECK-NEXT: tf.ReadVariableOp
func.func @colocate(%packed: !handle, %key: tensor<3x!tf_type.string>) {
  tf_device.replicate(%packed as %v: !handle) {n = 2 : i32, devices = {CORE = ["/device:TPU:0", "/device:TPU:1"]}} {
    %0 = "tf.ReadVariableOp"(%v) : (!handle) -> tensor<f32>
    "tf_device.launch"() ({
      "tf.TPUExecuteAndUpdateVariables"(%v, %key) {device_var_reads_indices = [0], device_var_updates_indices = [-1]} : (!handle, tensor<3x!tf_type.string>) -> ()
      tf_device.return
    }) {device = "CORE"} : () -> ()
    tf_device.return
  }
  return
}

// CHECK-LABEL: @hoist
// CHECK: %[[RESULTS:.*]]:2 = tf_device.replicate
// CHECK: "tf.AssignVariableOp"(%arg0,
// CHECK: tf_device.return
// CHECK: "tf.AssignVariableOp"(%arg1, %[[RESULTS]]#0)
func.func @hoist(%read_again: !handle, %last: !handle, %x: tensor<f32>) {
  tf_device.replicate {n = 2 : i32} {
    "tf.AssignVariableOp"(%read_again, %x) : (!handle, tensor<f32>) -> ()
    %0 = "tf.ReadVariableOp"(%read_again) : (!handle) -> tensor<f32>
    "tf.AssignVariableOp"(%last, %0) : (!handle, tensor<f32>) -> ()
    tf_device.return
  }
  return
}

// The read between must see the old value.
// CHECK-LABEL: @sink
// CHECK-NEXT: tf_device.parallel_execute
// CHECK-NEXT: "tf.AssignVariableOp"(%arg0, %arg2)
// CHECK: "tf.ReadVariableOp"(%arg1)
// CHECK-NEXT: "tf.AssignVariableOp"(%arg1,
func.func @sink(%free: !handle, %read_between: !handle, %x: tensor<f32>) {
  %0:2 = "tf_device.parallel_execute"() ({
    tf_device.return %x : tensor<f32>
  }, {
    tf_device.return %x : tensor<f32>
  }) : () -> (tensor<f32>, tensor<f32>)
  "tf.AssignVariableOp"(%free, %0#0) : (!handle, tensor<f32>) -> ()
  %1 = "tf.ReadVariableOp"(%read_between) : (!handle) -> tensor<f32>
  "tf.AssignVariableOp"(%read_between, %0#1) : (!handle, tensor<f32>) -> ()
  return
}

// CHECK-LABEL: @read_for_write
// CHECK-NEXT: %[[UPDATED:.*]] = "tf.ReadVariableOp"(%arg0)
// CHECK-NEXT: %[[SET:.*]] = "tf.ReadVariableOp"(%arg1)
// CHECK-NEXT: "tf_device.cluster_func"(%[[UPDATED]], %[[SET]])
func.func @read_for_write(%updated: !handle, %set: !handle) {
  %0 = "tf.ReadVariableOp"(%updated) : (!handle) -> tensor<f32>
  %1:2 = "tf_device.cluster_func"(%0) {func = @program} : (tensor<f32>) -> (tensor<f32>, tensor<f32>)
  "tf.AssignVariableOp"(%updated, %1#0) : (!handle, tensor<f32>) -> ()
  "tf.AssignVariableOp"(%set, %1#1) : (!handle, tensor<f32>) -> ()
  return
}

func.func private @program(%x: tensor<f32>) -> (tensor<f32>, tensor<f32>) {
  return %x, %x : tensor<f32>, tensor<f32>
}

// CHECK-LABEL: @copy_is_read_before_the_write
// CHECK: "tf.ReadVariableOp"
// CHECK-NEXT: "tf.AssignVariableOp"
func.func @copy_is_read_before_the_write(%v: !handle, %x: tensor<f32>) -> tensor<f32> {
  %a = "tf.Identity"(%v) : (!handle) -> !handle
  %0:2 = "tf_device.parallel_execute"() ({ tf_device.return %x : tensor<f32> }, { tf_device.return %x : tensor<f32> }) : () -> (tensor<f32>, tensor<f32>)
  %old = "tf.ReadVariableOp"(%a) : (!handle) -> tensor<f32>
  "tf.AssignVariableOp"(%v, %0#0) : (!handle, tensor<f32>) -> ()
  return %old : tensor<f32>
}

// CHECK-LABEL: @copy_is_read_after_the_write
// CHECK: "tf.AssignVariableOp"
// CHECK-NEXT: "tf.ReadVariableOp"
func.func @copy_is_read_after_the_write(%v: !handle, %x: tensor<f32>) -> tensor<f32> {
  %a = "tf.Identity"(%v) : (!handle) -> !handle
  %r:2 = tf_device.replicate {n = 2 : i32} {
    "tf.AssignVariableOp"(%v, %x) : (!handle, tensor<f32>) -> ()
    %new = "tf.ReadVariableOp"(%a) : (!handle) -> tensor<f32>
    tf_device.return %new : tensor<f32>
  }
  return %r#0 : tensor<f32>
}
