// RUN: tf-opt %s -tf-xla-broadcast | FileCheck %s

!f = tensor<4xf32>
!var = tensor<!tf_type.resource<tensor<4xf32>>>

module attributes {tf.versions = {producer = 1 : i32}, tf.devices = ["/job:w/replica:0/task:0/device:CPU:0", "/job:w/replica:0/task:0/device:TPU_SYSTEM:0", "/job:w/replica:0/task:0/device:TPU:0", "/job:w/replica:0/task:0/device:TPU:1"]} {
// CHECK: %[[ZEROS:.*]] = "tf.TPUDummyInput"
// CHECK-NEXT: tf_device.replicate([%arg0, %[[ZEROS]]] as
// CHECK: %[[SUM:.*]] = "tf.XlaAllReduce"
// CHECK-NEXT: "tf.Use"(%[[SUM]], %arg1)
func.func @main(%weights: !f, %step: tensor<i32>) {
  tf_device.replicate {n = 2 : i32} {
    "tf_device.cluster"() ({
      "tf.Use"(%weights, %step) : (!f, tensor<i32>) -> ()
      tf_device.return
    }) {num_cores_per_replica = 1, topology = "", device_assignment = []} : () -> ()
  }
  return
}
}
