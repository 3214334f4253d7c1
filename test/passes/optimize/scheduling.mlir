// RUN: litert-opt %s -tfl-pin-ops-with-side-effects | FileCheck %s --check-prefix=PINNED
// RUN: litert-opt %s -tfl-partitioned-topological-sort | FileCheck %s --check-prefix=GROUPED

!handle = tensor<!tf_type.resource<tensor<f32>>>

// PINNED: %[[WRITE:.*]] = tfl.control_node controls "tfl.assign_variable"
// PINNED-NEXT: "tfl.neg"
// PINNED-NEXT: tfl.control_node(%[[WRITE]]) controls "tfl.read_variable"

// The negation joins the first group. The read is ready too, but must wait for the write.
// GROUPED: "tfl.abs"
// GROUPED-NEXT: "tfl.neg"
// GROUPED-NEXT: "tf.Erf"
// GROUPED-NEXT: "tfl.assign_variable"
// GROUPED-NEXT: "tfl.read_variable"
func.func @write_then_read(%v: !handle, %x: tensor<f32>) -> (tensor<f32>, tensor<f32>) {
  %0 = "tfl.abs"(%x) : (tensor<f32>) -> tensor<f32>
  %1 = "tf.Erf"(%0) : (tensor<f32>) -> tensor<f32>
  "tfl.assign_variable"(%v, %1) : (!handle, tensor<f32>) -> ()
  %2 = "tfl.neg"(%x) : (tensor<f32>) -> tensor<f32>
  %3 = "tfl.read_variable"(%v) : (!handle) -> tensor<f32>
  return %2, %3 : tensor<f32>, tensor<f32>
}
