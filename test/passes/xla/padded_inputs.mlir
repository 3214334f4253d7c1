// RUN: tf-opt %s -tf-tpu-annotate-dynamic-shape-inputs -tf-extract-tpu-copy-with-dynamic-shape-op | FileCheck %s

!f = tensor<4xf32>
!var = tensor<!tf_type.resource<tensor<4xf32>>>

// CHECK: <{device = "TPU_REPLICATED_CORE_0"}>
// CHECK-NEXT: "tf.TPUCopyWithDynamicShape"
// CHECK: _dynamic_arg_index = [0 : i32]
// CHECK: @step(%arg0: tensor<?xf32, #mhlo.type_extensions<bounds = [4]>>, %arg1: tensor<4xf32>)
func.func @main(%x: !f, %rows: tensor<i32>) {
  %0 = "tf_device.launch"() ({
    %1 = "tf.TPUCopyWithDynamicShape"(%x, %rows) {operandSegmentSizes = array<i32: 1, 1>} : (!f, tensor<i32>) -> !f
    %2 = "tf.TPUAnnotateTensorsWithDynamicShape"(%1) : (!f) -> !f
    tf_device.return %2 : !f
  }) {device = "TPU_REPLICATED_HOST_0"} : () -> !f
  "tf_device.cluster_func"(%0, %x) {func = @step} : (!f, !f) -> ()
  return
}

func.func private @step(%padded: !f, %whole: !f) {
  return
}
