// RUN: tf-opt %s -tf-extract-head-tail-outside-compilation -tf-extract-outside-compilation -split-input-file -verify-diagnostics | FileCheck %s

!f = tensor<4xf32>
!var = tensor<!tf_type.resource<tensor<4xf32>>>

module attributes {tf.versions = {producer = 1 : i32}, tf.devices = ["/job:w/replica:0/task:0/device:CPU:0", "/job:w/replica:0/task:0/device:TPU_SYSTEM:0", "/job:w/replica:0/task:0/device:TPU:0", "/job:w/replica:0/task:0/device:TPU:1"]} {
// CHECK-LABEL: @head_middle_tail
// CHECK-NEXT: "tf_device.launch"() <{device = "/job:w/replica:0/task:0/device:CPU:0"}>
// CHECK-NEXT: "tf.Sin"
// CHECK: "tf_device.parallel_execute"
// CHECK: %[[IN:.*]] = "tf._XlaRecvAtHost"{{.*}}key = "[[THERE:[a-z_0-9]*]]"
// CHECK-NEXT: %[[OUT:.*]] = "tf.Cos"(%[[IN]])
// CHECK-NEXT: "tf._XlaSendFromHost"(%[[OUT]]{{.*}}key = "[[BACK:[a-z_0-9]*]]"
// CHECK: "tf.Neg"
// CHECK-NEXT: "tf._XlaHostComputeMlir"{{.*}}recv_key = "[[BACK]]", send_key = "[[THERE]]"
// CHECK-NEXT: "tf.Exp"
// CHECK: "tf_device.launch"
// CHECK-NEXT: "tf.Tan"
func.func @head_middle_tail(%x: !f) -> !f {
  %0 = "tf_device.cluster"() ({
    %1 = "tf.Sin"(%x) {_xla_outside_compilation = "0"} : (!f) -> !f
    %2 = "tf.Neg"(%1) : (!f) -> !f
    %3 = "tf.Cos"(%2) {_xla_outside_compilation = "0"} : (!f) -> !f
    %4 = "tf.Exp"(%3) : (!f) -> !f
    %5 = "tf.Tan"(%4) {_xla_outside_compilation = "0"} : (!f) -> !f
    tf_device.return %5 : !f
  }) : () -> !f
  return %0 : !f
}

// The host follows the device's choice of a case.
// CHECK-LABEL: @in_a_case
// CHECK: %[[INDEX:.*]] = "tf._XlaRecvAtHost"
// CHECK-NEXT: "tf.CaseRegion"(%[[INDEX]])
// CHECK-NEXT: "tf.Report"
// CHECK: "tf_device.cluster"
// CHECK-NOT: "tf.Report"
func.func @in_a_case(%i: tensor<i32>) {
  "tf_device.cluster"() ({
    %index = "tf.Abs"(%i) : (tensor<i32>) -> tensor<i32>
    "tf.CaseRegion"(%index) ({
      "tf.Report"() {_xla_outside_compilation = "0"} : () -> ()
      "tf.Yield"() : () -> ()
    }) {is_stateless = true} : (tensor<i32>) -> ()
    tf_device.return
  }) : () -> ()
  return
}
}

// -----

module attributes {tf.versions = {producer = 1 : i32}, tf.devices = ["/job:w/replica:0/task:0/device:CPU:0", "/job:w/replica:0/task:0/device:TPU_SYSTEM:0", "/job:w/replica:0/task:0/device:TPU:0", "/job:w/replica:0/task:0/device:TPU:1"]} {
func.func @string_to_the_device(%x: tensor<f32>) {
  "tf_device.cluster"() ({
    %0 = "tf.Neg"(%x) : (tensor<f32>) -> tensor<f32>
    // expected-error @+1 {{cannot pass between there and the device}}
    %1 = "tf.AsString"(%0) {_xla_outside_compilation = "0"} : (tensor<f32>) -> tensor<!tf_type.string>
    "tf.Use"(%1) : (tensor<!tf_type.string>) -> ()
    tf_device.return
  }) : () -> ()
  return
}
}
