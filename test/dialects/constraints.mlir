// RUN: tf-opt %s -split-input-file -verify-diagnostics

// In each function the first op is valid, and the second differs from it by one mistake.

func.func @rank_bounds(%a0: tensor<3x3xf32>, %a1: tensor<3xf32>) {
  %0:2 = "tf.Qr"(%a0) : (tensor<3x3xf32>) -> (tensor<*xf32>, tensor<*xf32>)
  // expected-error @+1 {{cannot have 'tensor<3xf32>' for 'input'}}
  %1:2 = "tf.Qr"(%a1) : (tensor<3xf32>) -> (tensor<*xf32>, tensor<*xf32>)
  return
}

// -----

func.func @rank_variable(%a0: tensor<2x3xf32>, %a1: tensor<*xi32>, %a2: tensor<2x3xf32>, %a3: tensor<*xi32>) {
  %0 = "tf.Tile"(%a0, %a1) : (tensor<2x3xf32>, tensor<*xi32>) -> tensor<?x?xf32>
  // expected-error @+1 {{needs 'output' to have the rank 2, not 1}}
  %1 = "tf.Tile"(%a2, %a3) : (tensor<2x3xf32>, tensor<*xi32>) -> tensor<?xf32>
  return
}

// -----

func.func @size_from_a_rank(%a0: tensor<2x3xf32>, %a1: tensor<?xi32>, %a2: tensor<2x3xf32>, %a3: tensor<3xi32>) {
  %0 = "tf.Transpose"(%a0, %a1) : (tensor<2x3xf32>, tensor<?xi32>) -> tensor<*xf32>
  // expected-error @+1 {{needs 'perm' to have the shape [2], not [3]}}
  %1 = "tf.Transpose"(%a2, %a3) : (tensor<2x3xf32>, tensor<3xi32>) -> tensor<*xf32>
  return
}

// -----

func.func @size_variable(%a0: tensor<*xf32>, %a1: tensor<3xi32>, %a2: tensor<3x2xi32>, %a3: tensor<*xf32>, %a4: tensor<3xi32>, %a5: tensor<2x2xi32>) {
  %0 = "tf.BatchToSpaceND"(%a0, %a1, %a2) : (tensor<*xf32>, tensor<3xi32>, tensor<3x2xi32>) -> tensor<*xf32>
  // expected-error @+1 {{needs 'crops' to have the shape [3,2], not [2,2]}}
  %1 = "tf.BatchToSpaceND"(%a3, %a4, %a5) : (tensor<*xf32>, tensor<3xi32>, tensor<2x2xi32>) -> tensor<*xf32>
  return
}

// -----

func.func @last_axis(%a0: tensor<7x5xf32>, %a1: tensor<5xf32>, %a2: tensor<?xf32>, %a3: tensor<7x5xf32>, %a4: tensor<7xf32>, %a5: tensor<?xf32>) {
  %0 = "tf.FakeQuantWithMinMaxVarsPerChannel"(%a0, %a1, %a2) : (tensor<7x5xf32>, tensor<5xf32>, tensor<?xf32>) -> tensor<*xf32>
  // expected-error @+1 {{needs 'min' to have the shape [5], not [7]}}
  %1 = "tf.FakeQuantWithMinMaxVarsPerChannel"(%a3, %a4, %a5) : (tensor<7x5xf32>, tensor<7xf32>, tensor<?xf32>) -> tensor<*xf32>
  return
}

// -----

func.func @shape_variable(%a0: tensor<?x3xf32>, %a1: tensor<*xf32>, %a2: tensor<2x?xf32>, %a3: tensor<?x3xf32>, %a4: tensor<*xf32>, %a5: tensor<2x4xf32>) {
  %0 = "tf.Pack"(%a0, %a1, %a2) : (tensor<?x3xf32>, tensor<*xf32>, tensor<2x?xf32>) -> tensor<*xf32>
  // expected-error @+1 {{needs 'values' to have the shape [?,3], not [2,4]}}
  %1 = "tf.Pack"(%a3, %a4, %a5) : (tensor<?x3xf32>, tensor<*xf32>, tensor<2x4xf32>) -> tensor<*xf32>
  return
}

// -----

func.func @same_shape(%a0: tensor<2x3xf32>, %a1: tensor<2x3xf32>) {
  %0 = "tf.Softmax"(%a0) : (tensor<2x3xf32>) -> tensor<?x3xf32>
  // expected-error @+1 {{needs 'softmax' to have the shape [2,3], not [3,2]}}
  %1 = "tf.Softmax"(%a1) : (tensor<2x3xf32>) -> tensor<3x2xf32>
  return
}

// -----

func.func @minimum_from_the_registry(%a0: tensor<*xf32>, %a1: tensor<*xf32>) {
  %0 = "tf.SpaceToDepth"(%a0) {block_size = 2} : (tensor<*xf32>) -> tensor<*xf32>
  // expected-error @+1 {{needs 'block_size' to be at least 2}}
  %1 = "tf.SpaceToDepth"(%a1) {block_size = 1} : (tensor<*xf32>) -> tensor<*xf32>
  return
}

// -----

func.func @range_of_an_attribute(%a0: tensor<2xf32>, %a1: tensor<2xf32>) {
  %0 = "tf.FakeQuantWithMinMaxArgs"(%a0) {num_bits = 16} : (tensor<2xf32>) -> tensor<2xf32>
  // expected-error @+1 {{needs 'num_bits' to be from 2 to 16}}
  %1 = "tf.FakeQuantWithMinMaxArgs"(%a1) {num_bits = 17} : (tensor<2xf32>) -> tensor<2xf32>
  return
}

// -----

func.func @range_of_a_constant(%a0: tensor<*xf32>, %a1: tensor<*xf32>) {
  %c0 = arith.constant dense<[2, 0]> : tensor<2xi32>
  %0 = "tf.Tile"(%a0, %c0) : (tensor<*xf32>, tensor<2xi32>) -> tensor<*xf32>
  %c1 = arith.constant dense<[2, -1]> : tensor<2xi32>
  // expected-error @+1 {{needs 'multiples' to be at least 0}}
  %1 = "tf.Tile"(%a1, %c1) : (tensor<*xf32>, tensor<2xi32>) -> tensor<*xf32>
  return
}

// -----

func.func @length_of_an_attribute(%a0: tensor<*xf32>, %a1: tensor<*xf32>) {
  %0 = "tf.MaxPool"(%a0) {padding = "SAME", strides = [1, 1, 1, 1], ksize = [1, 2, 2, 1]} : (tensor<*xf32>) -> tensor<*xf32>
  // expected-error @+1 {{needs the length of 'ksize' to be at least 4, not 2}}
  %1 = "tf.MaxPool"(%a1) {padding = "SAME", strides = [1, 1, 1, 1], ksize = [2, 2]} : (tensor<*xf32>) -> tensor<*xf32>
  return
}

// -----

func.func @length_variable(%a0: tensor<*xf32>, %a1: tensor<*xf32>, %a2: tensor<*xf32>, %a3: tensor<*xf32>) {
  %0:2 = "tf.ShapeN"(%a0, %a1) : (tensor<*xf32>, tensor<*xf32>) -> (tensor<?xi32>, tensor<?xi32>)
  // expected-error @+1 {{needs the length of 'output' to be 2, not 1}}
  %1 = "tf.ShapeN"(%a2, %a3) : (tensor<*xf32>, tensor<*xf32>) -> tensor<?xi32>
  return
}

// -----

func.func @axes(%a0: tensor<4x5xf32>, %a1: tensor<*xi32>, %a2: tensor<4x5xf32>, %a3: tensor<*xi32>) {
  %c0 = arith.constant dense<-2> : tensor<i32>
  %0 = "tf.GatherV2"(%a0, %a1, %c0) : (tensor<4x5xf32>, tensor<*xi32>, tensor<i32>) -> tensor<*xf32>
  %c1 = arith.constant dense<-3> : tensor<i32>
  // expected-error @+1 {{has the axis -3 in 'axis', but 'params' has the rank 2}}
  %1 = "tf.GatherV2"(%a2, %a3, %c1) : (tensor<4x5xf32>, tensor<*xi32>, tensor<i32>) -> tensor<*xf32>
  return
}
