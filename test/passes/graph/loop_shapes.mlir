// RUN: tf-opt %s -tf-fold-constants -verify-diagnostics

// The first step would fail, whatever shapes later ones have.
func.func @mismatch(%go: tensor<i1>, %x: tensor<2x3xf32>, %w: tensor<4x4xf32>) -> tensor<?x?xf32> {
  %0 = "tf.WhileRegion"(%x) ({
  ^bb0(%y: tensor<?x?xf32>):
    "tf.Yield"(%go) : (tensor<i1>) -> ()
  }, {
  ^bb0(%y: tensor<?x?xf32>):
    // expected-error @+1 {{MatMul cannot take}}
    %1 = "tf.MatMul"(%y, %w) : (tensor<?x?xf32>, tensor<4x4xf32>) -> tensor<?x?xf32>
    "tf.Yield"(%1) : (tensor<?x?xf32>) -> ()
  }) {is_stateless = true, shape_invariant} : (tensor<2x3xf32>) -> tensor<?x?xf32>
  return %0 : tensor<?x?xf32>
}
