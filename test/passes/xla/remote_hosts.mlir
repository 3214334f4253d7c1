// RUN: tf-opt %s -cluster-tf-ops-by-host | FileCheck %s

!f = tensor<4xf32>
!var = tensor<!tf_type.resource<tensor<4xf32>>>

// CHECK: "tf.Neg"
// CHECK-NEXT: tf_device.remote_run "/job:w/task:1" @main_remote
// CHECK: func @main_remote{{.*}}host = "/job:w/task:1"
// CHECK-NEXT: "tf.Exp"
func.func @main(%x: !f) -> !f {
  %0 = "tf.Neg"(%x) {device = "/job:localhost/device:CPU:0"} : (!f) -> !f
  %1 = "tf.Exp"(%0) {device = "/job:w/task:1/device:CPU:0"} : (!f) -> !f
  return %1 : !f
}
