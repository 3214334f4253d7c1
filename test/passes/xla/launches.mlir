// RUN: tf-opt %s -tf-device-cluster-formation -tf-device-launch-outlining -tf-device-convert-launch-func-to-tf-call -tf-device-attribute-to-launch | FileCheck %s

!f = tensor<4xf32>
!var = tensor<!tf_type.resource<tensor<4xf32>>>

// The first two ops on the GPU go together; the third needs the host's result.
// CHECK-LABEL: @main
// CHECK-NEXT: "tf_device.launch"() <{device = "/device:GPU:0"}>
// CHECK-NEXT: "tf.PartitionedCall"(%arg0){{.*}} -> (tensor<4xf32>, tensor<4xf32>)
// CHECK: "tf.Exp"
// CHECK-NEXT: "tf_device.launch"
func.func @main(%x: !f) -> !f {
  %0 = "tf.Neg"(%x) {device = "/device:GPU:0"} : (!f) -> !f
  %1 = "tf.Exp"(%0) : (!f) -> !f
  %2 = "tf.Sin"(%0) {device = "/device:GPU:0"} : (!f) -> !f
  %3 = "tf.Mul"(%1, %2) {device = "/device:GPU:0"} : (!f, !f) -> !f
  return %3 : !f
}
