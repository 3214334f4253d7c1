// RUN: tf-mlir-translate -mlir-to-graphdef %s | FileCheck %s --check-prefix=GRAPH
// RUN: tf-mlir-translate -mlir-to-graphdef %s | tf-mlir-translate -graphdef-to-mlir | FileCheck %s
// RUN: echo 'node { name: "a" op: 7 }' | not tf-mlir-translate -graphdef-to-mlir 2>&1 | FileCheck %s --check-prefix=BAD

// GRAPH: name: "call"
// GRAPH-NEXT: op: "PartitionedCall"
// GRAPH-NEXT: input: "two"
// GRAPH-NEXT: input: "^wait"
// GRAPH-NEXT: device: "/device:CPU:0"
// GRAPH: library {
// GRAPH: name: "negate"

// CHECK: %[[TWO:.*]], %{{.*}} = tf_executor.island wraps "tf.Const"() <{value = dense<2.000000e+00>
// CHECK: %[[WAIT:.*]] = tf_executor.island wraps "tf.NoOp"
// CHECK: tf_executor.island(%[[WAIT]]) wraps "tf.PartitionedCall"(%[[TWO]])
// CHECK-SAME: {_note = "kept", device = "/device:CPU:0"}
// CHECK: func private @negate
// CHECK: "tf.Neg"(%arg0)

// BAD: :1:{{[0-9]+}}:

func.func @main() {
  tf_executor.graph {
    %two, %0 = tf_executor.island wraps "tf.Const"() {value = dense<2.0> : tensor<f32>} : () -> tensor<f32> loc("two")
    %wait = tf_executor.island wraps "tf.NoOp"() : () -> () loc("wait")
    %y, %1 = tf_executor.island(%wait) wraps "tf.PartitionedCall"(%two) {f = @negate, _note = "kept", device = "/device:CPU:0"} : (tensor<f32>) -> tensor<f32> loc("call")
    tf_executor.fetch
  }
  return
}

func.func private @negate(%x: tensor<f32>) -> tensor<f32> {
  %0 = tf_executor.graph {
    %y, %1 = tf_executor.island wraps "tf.Neg"(%x) : (tensor<f32>) -> tensor<f32>
    tf_executor.fetch %y : tensor<f32>
  }
  return %0 : tensor<f32>
}
