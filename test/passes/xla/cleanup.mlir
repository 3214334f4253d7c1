// RUN: tf-opt %s -tf-tpu-cleanup-cluster-attributes -tf-tpu-identity-pruning -tf-device-constant-sinking -tf-xla-inline-device-ops | FileCheck %s

!f = tensor<4xf32>
!var = tensor<!tf_type.resource<tensor<4xf32>>>

// CHECK-LABEL: @main
// CHECK-NEXT: "tf.Identity"(%arg0)
// CHECK-NEXT: %[[ONE:.*]] = "tf.Const"
// CHECK-NEXT: %[[SUM:.*]] = "tf.AddV2"(%{{.*}}, %[[ONE]]) :
// CHECK-NEXT: "tf.Identity"(%[[SUM]]) {device = "/device:TPU_REPLICATED_CORE:1"}
func.func @main(%x: !f) -> !f {
  %one = "tf.Const"() {value = dense<1.0> : !f} : () -> !f
  %outside = "tf.Identity"(%x) : (!f) -> !f
  %0 = "tf_device.cluster"() ({
    %1 = "tf.Identity"(%outside) : (!f) -> !f
    %2 = "tf.AddV2"(%1, %one) {_replication_info = "c", _xla_compile_device_type = "TPU", device = "/device:TPU:0"} : (!f, !f) -> !f
    %3 = "tf.Identity"(%2) {device = "/device:TPU_REPLICATED_CORE:1"} : (!f) -> !f
    tf_device.return %3 : !f
  }) : () -> !f
  return %0 : !f
}
