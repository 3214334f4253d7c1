// RUN: tf-opt %s -tf-mark-ops-for-outside-compilation -tf-tpu-host-computation-expansion -verify-diagnostics | FileCheck %s

!f = tensor<4xf32>
!var = tensor<!tf_type.resource<tensor<4xf32>>>

// CHECK-LABEL: @main
// CHECK: "tf.Identity"(%arg0) {_xla_outside_compilation
// CHECK-NEXT: "tf.AsString"{{.*}}_xla_outside_compilation
// CHECK-NEXT: "tf.StringToNumber"{{.*}}_xla_outside_compilation
// CHECK-NEXT: "tf.Tanh"(%{{[0-9]+}}) :
func.func @main(%x: !f) -> !f {
  %0 = "tf_device.cluster"() ({
    %1 = "tf.Identity"(%x) : (!f) -> !f
    %2 = "tf.AsString"(%1) : (!f) -> tensor<4x!tf_type.string>
    %3 = "tf.StringToNumber"(%2) : (tensor<4x!tf_type.string>) -> !f
    %4 = "tf.Tanh"(%3) : (!f) -> !f
    tf_device.return %4 : !f
  }) {allow_soft_placement = true} : () -> !f
  return %0 : !f
}
