// RUN: tf-opt %s -tf-dialect-to-executor-v2 | FileCheck %s
// RUN: tf-opt %s -tf-dialect-to-executor-v1 | FileCheck %s --check-prefix=LEGACY

// Neither replicas nor parallel regions wait for each other, but what follows waits for all.
// CHECK: %[[A:.*]] = tf_executor.island
// CHECK-NEXT: "tf.Left"() {device = "/device:CPU:0"}
// CHECK: %[[B:.*]] = tf_executor.island
// CHECK-NEXT: "tf.Right"()
// CHECK: %[[C:.*]] = tf_executor.island
// CHECK-NEXT: "tf.Left"() {device = "/device:CPU:1"}
// CHECK: %[[D:.*]] = tf_executor.island
// CHECK-NEXT: "tf.Right"()
// CHECK: tf_executor.island(%[[A]], %[[B]], %[[C]], %[[D]]) wraps "tf.After"

// LEGACY: "tf.Left"() {device = "/device:CPU:0"}
// LEGACY: "tf.Left"() {device = "/device:CPU:1"}
// LEGACY: tf_executor.island(%{{.*}}) wraps "tf.After"
func.func @step() {
  tf_device.replicate {n = 2 : i32, devices = {HOST = ["/device:CPU:0", "/device:CPU:1"]}} {
    "tf_device.parallel_execute"() ({
      "tf_device.launch"() ({
        "tf.Left"() : () -> ()
        tf_device.return
      }) {device = "HOST"} : () -> ()
      tf_device.return
    }, {
      "tf.Right"() : () -> ()
      tf_device.return
    }) : () -> ()
    tf_device.return
  }
  "tf.After"() : () -> ()
  return
}
