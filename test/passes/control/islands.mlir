// RUN: tf-opt %s -tf-executor-graph-pruning -tf-executor-island-coarsening -canonicalize | FileCheck %s
// RUN: tf-opt %s -tf-executor-check-control-dependencies -verify-diagnostics -o /dev/null

// CHECK-LABEL: @chain
// CHECK-NEXT: "tf.Sin"
// CHECK-NEXT: "tf.Cos"
// CHECK-NEXT: return
func.func @chain(%v: tensor<f32>) -> tensor<f32> {
  %result = tf_executor.graph {
    // expected-warning @below {{no effect calls for these control edges}}
    %0:2 = tf_executor.island wraps "tf.Sin"(%v) : (tensor<f32>) -> tensor<f32>
    %unfetched = tf_executor.island wraps "tf.Effect"() : () -> ()
    // expected-warning @below {{no effect calls for these control edges}}
    %1:2 = tf_executor.island(%0#1) wraps "tf.Cos"(%0#0) : (tensor<f32>) -> tensor<f32>
    tf_executor.fetch %1#0 : tensor<f32>
  }
  return %result : tensor<f32>
}

// CHECK-LABEL: @divided
// CHECK: "tf.Sin"
// CHECK: tf_executor.Switch
// CHECK: "tf.Cos"
func.func @divided(%v: tensor<f32>, %which: tensor<i1>) -> tensor<f32> {
  %result = tf_executor.graph {
    %0:2 = tf_executor.island wraps "tf.Sin"(%v) : (tensor<f32>) -> tensor<f32>
    %1:3 = tf_executor.Switch %0#0, %which : tensor<f32>
    %2:2 = tf_executor.island wraps "tf.Cos"(%1#0) : (tensor<f32>) -> tensor<f32>
    tf_executor.fetch %2#0 : tensor<f32>
  }
  return %result : tensor<f32>
}
