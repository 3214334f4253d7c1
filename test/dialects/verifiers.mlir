// RUN: tf-opt %s -split-input-file -verify-diagnostics

func.func @fitting(%x: tensor<2x3xf32>, %y: tensor<?x4xf32>) {
  %0 = "tf.MatMul"(%x, %y) : (tensor<2x3xf32>, tensor<?x4xf32>) -> tensor<2x4xf32>
  %1 = "tf.FakeQuantWithMinMaxArgs"(%x) {min = 0.0 : f32, max = 1.0 : f32} : (tensor<2x3xf32>) -> tensor<2x3xf32>
  %2 = "quantfork.stats"(%x) {layerStats = dense<[0.0, 1.0]> : tensor<2xf32>} : (tensor<2x3xf32>) -> tensor<2x3xf32>
  return
}

// -----

func.func @empty_range(%x: tensor<2xf32>) {
  // expected-error @+1 {{needs 'min' to be below 'max'}}
  %0 = "tf.FakeQuantWithMinMaxArgs"(%x) {min = 1.0 : f32, max = 0.0 : f32} : (tensor<2xf32>) -> tensor<2xf32>
  return
}

// -----

func.func @absent_branch(%flag: tensor<i1>) {
  // expected-error @+1 {{is not a function}}
  "tf.If"(%flag) {then_branch = @absent, else_branch = @absent, is_stateless = true} : (tensor<i1>) -> ()
  return
}

// -----

func.func @half_a_range(%x: tensor<2xf32>) {
  // expected-error @+1 {{needs a minimum and a maximum}}
  %0 = "quantfork.stats"(%x) {layerStats = dense<0.0> : tensor<1xf32>} : (tensor<2xf32>) -> tensor<2xf32>
  return
}
