// RUN: litert-opt %s -tfl-runtime-verify -verify-diagnostics

func.func @limits(%doubles: tensor<2xf64>, %deep: tensor<2x2x2x2x2xf32>, %scalar: tensor<f32>) {
  // expected-error @+1 {{TFLite's ADD does not take float64}}
  %0 = tfl.add %doubles, %doubles : tensor<2xf64>
  // expected-error @+1 {{TFLite's POW does not broadcast at rank 5}}
  %1 = tfl.pow(%deep, %scalar) : (tensor<2x2x2x2x2xf32>, tensor<f32>) -> tensor<2x2x2x2x2xf32>
  %2 = tfl.pow %deep, %deep : tensor<2x2x2x2x2xf32>
  return
}
