// RUN: tf-opt %s -prepare-tpu-computation-for-tf-export | FileCheck %s

!f = tensor<4xf32>
!var = tensor<!tf_type.resource<tensor<4xf32>>>

// CHECK-LABEL: @main
// CHECK-NEXT: "tf.XlaSharding"(%arg0)
// CHECK-NEXT: "tf.XlaHostCompute"{{.*}}node_name = "[[FIRST:.*]]", _xla_token_input_nodes = ["_xla_token_arg_node"]
// CHECK-NEXT: "tf.Neg"(%arg1) :
// CHECK-NEXT: key = "k_dtoh_0"{{.*}}_xla_token_input_nodes = ["[[FIRST]]"]
func.func @main(%x: !f {mhlo.sharding = "\08\01\1A\01\01\22\01\00"}, %y: !f {mhlo.sharding = ""}) {
  %0 = "tf._XlaHostComputeMlir"(%x) {send_key = "s", recv_key = "r"} : (!f) -> !f
  %1 = "tf.Neg"(%y) : (!f) -> !f
  "tf.XlaSendToHost"(%1) {key = "k"} : (!f) -> ()
  return
}
