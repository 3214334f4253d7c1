// RUN: tf-opt %s -tf-xla-validate-inputs -tf-canonicalize-compile-and-replicate-attributes -tf-xla-cluster-formation -tf-device-cluster-outlining -tf-xla-rewrite | FileCheck %s

!f = tensor<4xf32>
!var = tensor<!tf_type.resource<tensor<4xf32>>>

// CHECK-LABEL: @main
// CHECK-NEXT: "tf.XlaLaunch"(%arg1, %arg0) <{function = @[[OUTLINED:.*]], operandSegmentSizes = array<i32: 0, 1, 1>}>
// CHECK-NEXT: "tf.StatefulPartitionedCall"
func.func @main(%v: !var, %x: !f) -> !f {
  %0 = "tf.StatefulPartitionedCall"(%v, %x) {f = @step, _XlaMustCompile = true} : (!var, !f) -> !f
  %1 = "tf.StatefulPartitionedCall"(%v, %0) {f = @step, _XlaMustCompile = false} : (!var, !f) -> !f
  return %1 : !f
}

// CHECK: func private @[[OUTLINED]](%arg0: tensor<4xf32>, %arg1: tensor<!tf_type.resource
// CHECK-NEXT: "tf.StatefulPartitionedCall"(%arg1, %arg0)
func.func private @step(%v: !var, %x: !f) -> !f {
  return %x : !f
}
