// RUN: tf-opt %s -tf-tpu-device-propagation -tf-tpu-colocate-splits -tf-colocate-tpu-copy-with-dynamic-shape -tf-replica-id-to-device-ordinal | FileCheck %s

!f = tensor<4xf32>
!var = tensor<!tf_type.resource<tensor<4xf32>>>

module attributes {tf.versions = {producer = 1 : i32}, tf.devices = ["/job:w/replica:0/task:0/device:CPU:0", "/job:w/replica:0/task:0/device:TPU_SYSTEM:0", "/job:w/replica:0/task:0/device:TPU:0", "/job:w/replica:0/task:0/device:TPU:1"]} {
// CHECK-LABEL: @stays_on_its_tpu
// CHECK: "tf.Identity"(%arg0) {device = "/device:TPU:1"}
// CHECK: "tf.Neg"(%{{[a-z]*}}) :
func.func @stays_on_its_tpu(%x: !f {tf.device = "/device:TPU:1"}) -> !f {
  %0 = tf_executor.graph {
    %1:2 = tf_executor.island wraps "tf.Identity"(%x) : (!f) -> !f
    %2:2 = tf_executor.island wraps "tf.Neg"(%1#0) : (!f) -> !f
    tf_executor.fetch %2#0 : !f
  }
  return %0 : !f
}

// CHECK-LABEL: @feeds
// CHECK: "tf.Split"{{.*}}_class = ["loc:@source"]
// CHECK: "tf.TPUCopyWithDynamicShape"{{.*}}device = "/device:TPU:1"
// CHECK: "tf.EnqueueTPUEmbeddingIntegerBatch"{{.*}}device_ordinal = 1
func.func @feeds(%n: tensor<i32>, %text: tensor<!tf_type.string>) {
  %0 = "tf.Source"() {_class = ["loc:@source"]} : () -> !f
  %1 = "tf.Split"(%n, %0) : (tensor<i32>, !f) -> !f
  %2 = "tf.TPUCopyWithDynamicShape"(%1, %n) {operandSegmentSizes = array<i32: 1, 1>} : (!f, tensor<i32>) -> !f
  "tf.TPUExecute"(%2, %text) {device = "/device:TPU:1"} : (!f, tensor<!tf_type.string>) -> ()
  "tf.EnqueueTPUEmbeddingIntegerBatch"(%n, %text) {_xla_replica_id = 3, device_ordinal = -1} : (tensor<i32>, tensor<!tf_type.string>) -> ()
  return
}
}
