// RUN: tf-opt %s -inline='default-pipeline=' | FileCheck %s --check-prefix=KEPT
// RUN: tf-opt %s -tf-strip-noinline-attribute -inline='default-pipeline=' | FileCheck %s

// KEPT: "tf.PartitionedCall"
// CHECK: "tf.Cast"(%arg0)
// CHECK-NEXT: "tf.Neg"
// CHECK-NOT: @negate
func.func @caller(%x: tensor<2xf32>) -> tensor<*xf32> {
  %0 = "tf.PartitionedCall"(%x) {f = @negate} : (tensor<2xf32>) -> tensor<*xf32>
  return %0 : tensor<*xf32>
}

func.func private @negate(%x: tensor<*xf32>) -> tensor<*xf32> attributes {tf._noinline = true} {
  %0 = "tf.Neg"(%x) : (tensor<*xf32>) -> tensor<*xf32>
  return %0 : tensor<*xf32>
}
