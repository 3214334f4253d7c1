// RUN: tf-opt %s -split-input-file -verify-diagnostics

// In each function the first op is valid, and the second differs from it by one mistake.

func.func @broadcast(%a0: tensor<2x1xf32>, %a1: tensor<3xf32>, %a2: tensor<2x2xf32>, %a3: tensor<3xf32>) {
  %0 = "tf.AddV2"(%a0, %a1) : (tensor<2x1xf32>, tensor<3xf32>) -> tensor<2x3xf32>
  // expected-error @+1 {{cannot broadcast [2,2] with [3]}}
  %1 = "tf.AddV2"(%a2, %a3) : (tensor<2x2xf32>, tensor<3xf32>) -> tensor<2x3xf32>
  return
}

// -----

func.func @broadcast_result(%a0: tensor<2x1xf32>, %a1: tensor<3xf32>, %a2: tensor<2x1xf32>, %a3: tensor<3xf32>) {
  %0 = "tf.Less"(%a0, %a1) : (tensor<2x1xf32>, tensor<3xf32>) -> tensor<?x3xi1>
  // expected-error @+1 {{gives [2,3], but is declared to give [2,1]}}
  %1 = "tf.Less"(%a2, %a3) : (tensor<2x1xf32>, tensor<3xf32>) -> tensor<2x1xi1>
  return
}

// -----

func.func @broadcast_with_unknown_rank(%a0: tensor<*xf32>, %a1: tensor<1x3xf32>, %a2: tensor<*xf32>, %a3: tensor<1x3xf32>) {
  %0 = "tf.Mul"(%a0, %a1) : (tensor<*xf32>, tensor<1x3xf32>) -> tensor<5x4x3xf32>
  // expected-error @+1 {{gives [?,?,3], but is declared to give [5,4,2]}}
  %1 = "tf.Mul"(%a2, %a3) : (tensor<*xf32>, tensor<1x3xf32>) -> tensor<5x4x2xf32>
  return
}

// -----

func.func @comparison_that_may_fail(%a0: tensor<2xf32>, %a1: tensor<3xf32>, %a2: tensor<2xf32>, %a3: tensor<3xf32>) {
  %0 = "tf.Equal"(%a0, %a1) {incompatible_shape_error = false} : (tensor<2xf32>, tensor<3xf32>) -> tensor<i1>
  // expected-error @+1 {{cannot broadcast [2] with [3]}}
  %1 = "tf.Equal"(%a2, %a3) : (tensor<2xf32>, tensor<3xf32>) -> tensor<i1>
  return
}

// -----

func.func @rule_on_an_implied_rank(%a0: tensor<*xf32>, %a1: tensor<2xf32>, %a2: tensor<*xf32>, %a3: tensor<2xf32>) {
  %0 = "tf.Pack"(%a0, %a1) {axis = 1} : (tensor<*xf32>, tensor<2xf32>) -> tensor<*xf32>
  // expected-error @+1 {{there is no axis 2}}
  %1 = "tf.Pack"(%a2, %a3) {axis = 2} : (tensor<*xf32>, tensor<2xf32>) -> tensor<*xf32>
  return
}

// -----

func.func @rule_on_results(%a0: tensor<2x3xf32>, %a1: tensor<2x3xf32>) {
  %c0 = arith.constant dense<[1, 0]> : tensor<2xi32>
  %0 = "tf.Transpose"(%a0, %c0) : (tensor<2x3xf32>, tensor<2xi32>) -> tensor<3x2xf32>
  %c1 = arith.constant dense<[1, 0]> : tensor<2xi32>
  // expected-error @+1 {{gives [3,2], but is declared to give [2,3]}}
  %1 = "tf.Transpose"(%a1, %c1) : (tensor<2x3xf32>, tensor<2xi32>) -> tensor<2x3xf32>
  return
}

// -----

func.func @permutation(%a0: tensor<2x2xf32>, %a1: tensor<2x2xf32>) {
  %c0 = arith.constant dense<[-1, 0]> : tensor<2xi32>
  %0 = "tf.Transpose"(%a0, %c0) : (tensor<2x2xf32>, tensor<2xi32>) -> tensor<*xf32>
  %c1 = arith.constant dense<[-1, 1]> : tensor<2xi32>
  // expected-error @+1 {{is not an order of its axes}}
  %1 = "tf.Transpose"(%a1, %c1) : (tensor<2x2xf32>, tensor<2xi32>) -> tensor<*xf32>
  return
}

// -----

func.func @slice_from_anywhere(%a0: tensor<4xf32>, %a1: tensor<1xi32>, %a2: tensor<4xf32>, %a3: tensor<1xi32>) {
  %c0 = arith.constant dense<4> : tensor<1xi32>
  %0 = "tf.Slice"(%a0, %a1, %c0) : (tensor<4xf32>, tensor<1xi32>, tensor<1xi32>) -> tensor<?xf32>
  %c1 = arith.constant dense<5> : tensor<1xi32>
  // expected-error @+1 {{reaches past the end of an axis}}
  %1 = "tf.Slice"(%a2, %a3, %c1) : (tensor<4xf32>, tensor<1xi32>, tensor<1xi32>) -> tensor<?xf32>
  return
}

// -----

func.func @element_count(%a0: tensor<2x3xf32>, %a1: tensor<?xi32>, %a2: tensor<2x3xf32>, %a3: tensor<?xi32>) {
  %0 = "tf.Reshape"(%a0, %a1) : (tensor<2x3xf32>, tensor<?xi32>) -> tensor<3x2xf32>
  // expected-error @+1 {{turns 6 elements into 9}}
  %1 = "tf.Reshape"(%a2, %a3) : (tensor<2x3xf32>, tensor<?xi32>) -> tensor<3x3xf32>
  return
}

// -----

func.func @concat_along_any_axis(%a0: tensor<2x3xf32>, %a1: tensor<*xf32>, %a2: tensor<2x4xf32>, %a3: tensor<i32>, %a4: tensor<2x3xf32>, %a5: tensor<*xf32>, %a6: tensor<1x4xf32>, %a7: tensor<i32>) {
  %0 = "tf.ConcatV2"(%a0, %a1, %a2, %a3) : (tensor<2x3xf32>, tensor<*xf32>, tensor<2x4xf32>, tensor<i32>) -> tensor<*xf32>
  // expected-error @+1 {{differ along more than one axis}}
  %1 = "tf.ConcatV2"(%a4, %a5, %a6, %a7) : (tensor<2x3xf32>, tensor<*xf32>, tensor<1x4xf32>, tensor<i32>) -> tensor<*xf32>
  return
}

// -----

func.func @batch_axes(%a0: tensor<*xf32>, %a1: tensor<2x3xi32>, %a2: tensor<*xf32>, %a3: tensor<2x3xi32>) {
  %c0 = arith.constant dense<1> : tensor<i32>
  %0 = "tf.GatherV2"(%a0, %a1, %c0) {batch_dims = 1} : (tensor<*xf32>, tensor<2x3xi32>, tensor<i32>) -> tensor<*xf32>
  %c1 = arith.constant dense<0> : tensor<i32>
  // expected-error @+1 {{gathers along one of its batch axes}}
  %1 = "tf.GatherV2"(%a2, %a3, %c1) {batch_dims = 1} : (tensor<*xf32>, tensor<2x3xi32>, tensor<i32>) -> tensor<*xf32>
  return
}

// -----

func.func @reference(%a0: tensor<!tf_type.f32ref>, %a1: tensor<f32>) {
  %0 = "tf.Identity"(%a0) : (tensor<!tf_type.f32ref>) -> tensor<f32>
  // expected-error @+1 {{cannot pass}}
  %1 = "tf.Identity"(%a1) : (tensor<f32>) -> tensor<!tf_type.f32ref>
  return
}

// -----

func.func @callee(%a0: tensor<4xf32>, %a1: tensor<i32>, %a2: tensor<4xf32>, %a3: tensor<i32>) {
  %0 = "tf.XlaVariadicSort"(%a0, %a1) {comparator = @less, is_stable = true} : (tensor<4xf32>, tensor<i32>) -> tensor<4xf32>
  // expected-error @+1 {{is not a function of one block}}
  %1 = "tf.XlaVariadicSort"(%a2, %a3) {comparator = @absent, is_stable = true} : (tensor<4xf32>, tensor<i32>) -> tensor<4xf32>
  return
}

func.func @less(%x: tensor<f32>, %y: tensor<f32>) -> tensor<i1> {
  %0 = "tf.Less"(%x, %y) : (tensor<f32>, tensor<f32>) -> tensor<i1>
  return %0 : tensor<i1>
}
