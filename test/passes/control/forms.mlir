// RUN: tf-opt %s -tf-region-control-flow-to-functional | FileCheck %s --check-prefix=FUNCTIONS
// RUN: tf-opt %s -tf-region-control-flow-to-functional -tf-functional-control-flow-to-regions -tf-region-control-flow-to-functional | FileCheck %s --check-prefix=FUNCTIONS
// RUN: tf-opt %s -tf-region-control-flow-to-functional -tf-functional-control-flow-to-cfg | FileCheck %s --check-prefix=BLOCKS
// RUN: tf-opt %s -convert-tf-control-flow-to-scf | FileCheck %s --check-prefix=SCF

// The limit is captured, and the constant is copied.
// FUNCTIONS: func private @tf.WhileRegion_body(%arg0: tensor<f32>, %arg1: tensor<f32>)
// FUNCTIONS-NEXT: "tf.Const"
// FUNCTIONS-LABEL: @count
// FUNCTIONS: "tf.While"(%arg0, %arg1) <{body = @tf.WhileRegion_body, cond = @tf.WhileRegion_cond
// FUNCTIONS: "tf.If"(%arg2, %{{.*}}, %arg1)

// BLOCKS-LABEL: @count
// BLOCKS: call @tf.WhileRegion_cond
// BLOCKS: cf.cond_br
// BLOCKS: call @tf.WhileRegion_body
// BLOCKS: cf.cond_br
// BLOCKS: call @tf.IfRegion_then

// SCF: scf.while
// SCF: scf.condition
// SCF: scf.if
func.func @count(%start: tensor<f32>, %limit: tensor<f32>, %clip: tensor<i1>) -> tensor<f32> {
  %one = "tf.Const"() {value = dense<1.0> : tensor<f32>} : () -> tensor<f32>
  %0 = "tf.WhileRegion"(%start) ({
  ^bb0(%n: tensor<f32>):
    %go = "tf.Less"(%n, %limit) : (tensor<f32>, tensor<f32>) -> tensor<i1>
    "tf.Yield"(%go) : (tensor<i1>) -> ()
  }, {
  ^bb0(%n: tensor<f32>):
    %next = "tf.AddV2"(%n, %one) : (tensor<f32>, tensor<f32>) -> tensor<f32>
    "tf.Yield"(%next) : (tensor<f32>) -> ()
  }) {is_stateless = true} : (tensor<f32>) -> tensor<f32>
  %1 = "tf.IfRegion"(%clip) ({
    "tf.Yield"(%0) : (tensor<f32>) -> ()
  }, {
    "tf.Yield"(%limit) : (tensor<f32>) -> ()
  }) {is_stateless = true} : (tensor<i1>) -> tensor<f32>
  return %1 : tensor<f32>
}
