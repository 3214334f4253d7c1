// RUN: tf-opt %s -split-input-file -verify-diagnostics -tf-readonly-references-to-resources | FileCheck %s

// CHECK: %[[HANDLE:.*]] = "tf.VarHandleOp"() <{container = "", shared_name = "bias"}>
// CHECK: "tf.ReadVariableOp"(%[[HANDLE]])
func.func @named_by_its_read() -> tensor<2xf32> {
  %0 = "tf.VariableV2"() {shape = #tf_type.shape<2>} : () -> tensor<2x!tf_type.f32ref>
  %1 = "tf.Identity"(%0) {_class = ["loc:@bias"]} : (tensor<2x!tf_type.f32ref>) -> tensor<2xf32>
  return %1 : tensor<2xf32>
}

// -----

func.func @written(%x: tensor<2xf32>) {
  // expected-error @+1 {{is used by tf.Assign}}
  %0 = "tf.VariableV2"() {shape = #tf_type.shape<2>, shared_name = "bias"} : () -> tensor<2x!tf_type.f32ref>
  %1 = "tf.Assign"(%0, %x) : (tensor<2x!tf_type.f32ref>, tensor<2xf32>) -> tensor<2x!tf_type.f32ref>
  return
}
