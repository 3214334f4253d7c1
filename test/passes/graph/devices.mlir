// RUN: tf-opt %s -tf-simple-device-assignment=default-device=gpu | FileCheck %s -check-prefix=DEFAULT
// RUN: tf-opt %s -tf-device-assignment-by-func-attr | FileCheck %s -check-prefix=FUNCTION
// RUN: tf-opt %s -constant-op-device-assignment | FileCheck %s -check-prefix=CONSTANT
// RUN: tf-opt %s -tf-resource-device-inference | FileCheck %s -check-prefix=RESOURCE
// RUN: tf-opt %s -tf-device-index-selector | FileCheck %s -check-prefix=INDEX

!handle = tensor<!tf_type.resource<tensor<f32>>>

// DEFAULT: "tf.Const"{{.*}}device = "gpu"
// DEFAULT: "tf.Neg"{{.*}}device = "cpu"
// FUNCTION: "tf.Const"{{.*}}device = "own"
// FUNCTION: "tf.Neg"{{.*}}device = "cpu"
// CONSTANT: %[[PLACED:.*]] = "tf.Const"{{.*}}device = "cpu"
// CONSTANT: %[[FREE:.*]] = "tf.Const"
// CONSTANT: "tf.Neg"(%[[PLACED]])
// CONSTANT: "tf.Abs"(%[[FREE]])
func.func @place() attributes {tf.device = "own"} {
  %0 = "tf.Const"() {value = dense<1.0> : tensor<f32>} : () -> tensor<f32>
  %1 = "tf.Neg"(%0) {device = "cpu"} : (tensor<f32>) -> tensor<f32>
  %2 = "tf.Abs"(%0) : (tensor<f32>) -> tensor<f32>
  return
}

// INDEX: %[[LAST:.*]] = arith.constant dense<1>
// INDEX: "tf.Case"(%[[LAST]],
func.func @choose(%handle: !handle {tf.device = "tpu"}) {
  %0 = "tf.DeviceIndex"() {device_names = ["GPU"]} : () -> tensor<i32>
  "tf.Case"(%0, %handle) {branches = [@branch, @branch], is_stateless = false} : (tensor<i32>, !handle) -> ()
  return
}

// RESOURCE: @branch(%arg0: {{.*}} {tf.device = "tpu"})
// RESOURCE-NEXT: "tf.Identity"(%arg0) {device = "tpu"}
func.func private @branch(%handle: !handle) {
  %0 = "tf.Identity"(%handle) : (!handle) -> !handle
  return
}
