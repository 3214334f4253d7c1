// RUN: tf-opt %s -tf-move-tpu-compile-to-front -tf-tpu-dynamic-layout-pass | FileCheck %s

!f = tensor<4xf32>
!var = tensor<!tf_type.resource<tensor<4xf32>>>
!key = tensor<3x!tf_type.string>

// CHECK: "tf._TPUCompileMlir"() <{metadata = "\0A\04\08\01H\01"}>
// CHECK: %[[LAYOUT:.*]] = "tf.TPUGetLayoutOp"{{.*}}index = 0
// CHECK-NEXT: %[[BATCH:.*]] = "tf.IteratorGetNext"
// CHECK-NEXT: %[[COPY:.*]] = "tf.TPUCopyWithLayout"(%[[BATCH]], %[[LAYOUT]])
// CHECK: "tf.TPUExecute"(%[[COPY]], %arg1,
func.func @main(%iterator: tensor<!tf_type.resource> {tf.device = "/device:CPU:0"}, %x: !f) {
  %batch = "tf.IteratorGetNext"(%iterator) {device = "/device:CPU:0"} : (tensor<!tf_type.resource>) -> !f
  %compiled:2 = "tf_device.launch"() ({
    %0:2 = "tf._TPUCompileMlir"() {metadata = "\0A\02\08\01"} : () -> (tensor<!tf_type.string>, !key)
    tf_device.return %0#0, %0#1 : tensor<!tf_type.string>, !key
  }) {device = "/device:CPU:0"} : () -> (tensor<!tf_type.string>, !key)
  "tf_device.launch"() ({
    "tf.TPUExecute"(%batch, %x, %compiled#1) : (!f, !f, !key) -> ()
    tf_device.return
  }) {device = "/device:TPU:0"} : () -> ()
  return
}
