// RUN: tf-opt %s -tf-tpu-variable-runtime-reformatting | FileCheck %s

!f = tensor<4xf32>
!var = tensor<!tf_type.resource<tensor<4xf32>>>
!key = tensor<3x!tf_type.string>

// The condition reads the second variable, which therefore keeps its format.
// CHECK: "tf.WhileRegion"
// CHECK: tf_device.replicate({{.*}} as %[[STATE:[a-z0-9]*]]: {{.*}}, %arg0 as %[[U:[a-z0-9]*]]:
// CHECK: "tf.TPUReshardVariables"(%[[U]], %{{[0-9]*}}#1, %[[STATE]])
// CHECK: "tf.TPUExecuteAndUpdateVariables"
// CHECK: tf_device.replicate
// CHECK: "tf.TPUReshardVariables"
func.func @main(%u: !var, %v: !var) {
  %compiled:2 = "tf_device.launch"() ({
    %0:2 = "tf._TPUCompileMlir"() {metadata = "\0A\02\08\01"} : () -> (tensor<!tf_type.string>, !key)
    tf_device.return %0#0, %0#1 : tensor<!tf_type.string>, !key
  }) {device = "/device:CPU:0"} : () -> (tensor<!tf_type.string>, !key)
  "tf.WhileRegion"() ({
    %more = "tf.More"(%v) : (!var) -> tensor<i1>
    "tf.Yield"(%more) : (tensor<i1>) -> ()
  }, {
    tf_device.replicate(%u as %a: !var, %v as %b: !var) {n = 2 : i32, _mirrored_variable_indices = [0, 1],
        devices = {TPU_REPLICATED_CORE_0 = ["/device:TPU:0", "/device:TPU:1"]}} {
      "tf_device.launch"() ({
        "tf.TPUExecuteAndUpdateVariables"(%a, %b, %compiled#1)
          {device_var_reads_indices = [0, 1], device_var_updates_indices = [0, 1]} : (!var, !var, !key) -> ()
        tf_device.return
      }) {device = "TPU_REPLICATED_CORE_0"} : () -> ()
    }
    "tf.Yield"() : () -> ()
  }) {is_stateless = false} : () -> ()
  return
}
