// RUN: tf-opt %s -tf-executor-to-functional-conversion | FileCheck %s

// CHECK-LABEL: @in_order
// CHECK-NEXT: %[[NEG:.*]] = "tf.Neg"(%arg0)
// CHECK-NEXT: "tf.Effect"()
// CHECK-NEXT: return %[[NEG]]
func.func @in_order(%x: tensor<f32>) -> tensor<f32> {
  %result = tf_executor.graph {
    %0:2 = tf_executor.island wraps "tf.Neg"(%x) : (tensor<f32>) -> tensor<f32>
    %1 = tf_executor.island(%0#1) wraps "tf.Effect"() : () -> ()
    tf_executor.fetch %0#0, %1 : tensor<f32>, !tf_executor.control
  }
  return %result : tensor<f32>
}

// CHECK-LABEL: @refined_fetch(%arg0: tensor<2xf32>) -> tensor<2xf32>
// CHECK-NEXT: return %arg0
func.func @refined_fetch(%x: tensor<2xf32>) -> tensor<?xf32> {
  %result = "tf_executor.graph"() ({
    tf_executor.fetch %x : tensor<2xf32>
  }) : () -> tensor<?xf32>
  return %result : tensor<?xf32>
}
