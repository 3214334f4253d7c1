// RUN: tf-tfrt-opt %s -tfrt-sink-in-invariant-ops -tfrt-lower-tf-savedmodel=hoist-invariant-ops=true | FileCheck %s

// The weight is read once, at loading. The counter is read for each request.
// CHECK-LABEL: @_tfrt_resource_init
// CHECK-COUNT-1: "tf.ReadVariableOp"
// CHECK-NOT: "tf.ReadVariableOp"
// CHECK-LABEL: @serve
// CHECK-LABEL: func private @step
// CHECK-NEXT: %[[SLOTS:.*]]:2 = "tf._TfrtGetResource"
// CHECK-NEXT: "tf.ReadVariableOp"(%[[SLOTS]]
// CHECK-NEXT: "tf.AddV2"
module attributes {tf_saved_model.semantics} {
  func.func @signature() attributes {tf_saved_model.exported_names = ["serve"]} {
    %weight = "tf.VarHandleOp"() {shared_name = "weight"} : () -> tensor<!tf_type.resource<tensor<f32>>>
    %counter = "tf.VarHandleOp"() {shared_name = "counter"} : () -> tensor<!tf_type.resource<tensor<f32>>>
    "tf.StatefulPartitionedCall"(%weight, %counter) {f = @step} : (tensor<!tf_type.resource<tensor<f32>>>, tensor<!tf_type.resource<tensor<f32>>>) -> ()
    return
  }

  func.func private @step(%weight: tensor<!tf_type.resource<tensor<f32>>>, %counter: tensor<!tf_type.resource<tensor<f32>>>) {
    %0 = "tf.ReadVariableOp"(%weight) : (tensor<!tf_type.resource<tensor<f32>>>) -> tensor<f32>
    %1 = "tf.ReadVariableOp"(%counter) : (tensor<!tf_type.resource<tensor<f32>>>) -> tensor<f32>
    %2 = "tf.AddV2"(%0, %1) : (tensor<f32>, tensor<f32>) -> tensor<f32>
    "tf.AssignVariableOp"(%counter, %2) : (tensor<!tf_type.resource<tensor<f32>>>, tensor<f32>) -> ()
    return
  }
}
