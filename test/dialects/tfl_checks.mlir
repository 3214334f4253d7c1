// RUN: litert-opt -tfl-runtime-verify %s -split-input-file -verify-diagnostics

// In each function the first op is valid, and the second differs from it by one mistake.

func.func @types(%a0: tensor<2x!quant.uniform<i8:f32, 0.5>>, %a1: tensor<2xf32>) {
  %0 = "tfl.relu"(%a0) : (tensor<2x!quant.uniform<i8:f32, 0.5>>) -> tensor<2x!quant.uniform<i8:f32, 0.25>>
  // expected-error @+1 {{mixes element types}}
  %1 = "tfl.relu"(%a1) : (tensor<2xf32>) -> tensor<2x!quant.uniform<i8:f32, 0.25>>
  return
}

// -----

func.func @scales(%a0: tensor<2x!quant.uniform<i8:f32, 0.5>>, %a1: tensor<1xi32>, %a2: tensor<2x!quant.uniform<i8:f32, 0.5>>, %a3: tensor<1xi32>) {
  %0 = "tfl.reverse_v2"(%a0, %a1) : (tensor<2x!quant.uniform<i8:f32, 0.5>>, tensor<1xi32>) -> tensor<2x!quant.uniform<i8:f32, 0.5>>
  // expected-error @+1 {{needs one scale and zero point}}
  %1 = "tfl.reverse_v2"(%a2, %a3) : (tensor<2x!quant.uniform<i8:f32, 0.5>>, tensor<1xi32>) -> tensor<2x!quant.uniform<i8:f32, 0.25>>
  return
}

// -----

func.func @broadcast(%a0: tensor<2x1xf32>, %a1: tensor<3xf32>, %a2: tensor<2x2xf32>, %a3: tensor<3xf32>) {
  %0 = "tfl.maximum"(%a0, %a1) : (tensor<2x1xf32>, tensor<3xf32>) -> tensor<2x3xf32>
  // expected-error @+1 {{cannot broadcast [2,2] with [3]}}
  %1 = "tfl.maximum"(%a2, %a3) : (tensor<2x2xf32>, tensor<3xf32>) -> tensor<2x3xf32>
  return
}

// -----

func.func @length_from_an_attribute(%a0: tensor<?xf32>, %a1: tensor<?xf32>) {
  %0:2 = "tfl.unpack"(%a0) {num = 2 : i32, axis = 0 : i32} : (tensor<?xf32>) -> (tensor<f32>, tensor<f32>)
  // expected-error @+1 {{needs the length of 'outputs' to be 3, not 2}}
  %1:2 = "tfl.unpack"(%a1) {num = 3 : i32, axis = 0 : i32} : (tensor<?xf32>) -> (tensor<f32>, tensor<f32>)
  return
}

// -----

func.func @rule(%a0: tensor<2xf32>, %a1: tensor<3xf32>, %a2: tensor<2xf32>, %a3: tensor<3xf32>) {
  %0 = "tfl.concatenation"(%a0, %a1) {axis = 0 : i32, fused_activation_function = "NONE"} : (tensor<2xf32>, tensor<3xf32>) -> tensor<5xf32>
  // expected-error @+1 {{gives [5], but is declared to give [6]}}
  %1 = "tfl.concatenation"(%a2, %a3) {axis = 0 : i32, fused_activation_function = "NONE"} : (tensor<2xf32>, tensor<3xf32>) -> tensor<6xf32>
  return
}

// -----

func.func @batches(%a0: tensor<1x2x3xf32>, %a1: tensor<4x3x5xf32>, %a2: tensor<2x2x3xf32>, %a3: tensor<4x3x5xf32>) {
  %0 = "tfl.batch_matmul"(%a0, %a1) : (tensor<1x2x3xf32>, tensor<4x3x5xf32>) -> tensor<4x2x5xf32>
  // expected-error @+1 {{the shapes do not fit}}
  %1 = "tfl.batch_matmul"(%a2, %a3) : (tensor<2x2x3xf32>, tensor<4x3x5xf32>) -> tensor<4x2x5xf32>
  return
}

// -----

func.func @slices(%a0: tensor<4x1xi32>, %a1: tensor<4x3xf32>, %a2: tensor<2xi32>, %a3: tensor<4x1xi32>, %a4: tensor<4x3xf32>, %a5: tensor<2xi32>) {
  %0 = "tfl.scatter_nd"(%a0, %a1, %a2) : (tensor<4x1xi32>, tensor<4x3xf32>, tensor<2xi32>) -> tensor<9x3xf32>
  // expected-error @+1 {{has updates that are not slices of its result}}
  %1 = "tfl.scatter_nd"(%a3, %a4, %a5) : (tensor<4x1xi32>, tensor<4x3xf32>, tensor<2xi32>) -> tensor<9x2xf32>
  return
}

// -----

func.func @new_axes(%a0: tensor<2x2x2x2xf32>, %a1: tensor<4xi32>, %a2: tensor<4xi32>, %a3: tensor<4xi32>, %a4: tensor<2x2x2x2xf32>, %a5: tensor<4xi32>, %a6: tensor<4xi32>, %a7: tensor<4xi32>) {
  %0 = "tfl.strided_slice"(%a0, %a1, %a2, %a3) {new_axis_mask = 1 : i32} : (tensor<2x2x2x2xf32>, tensor<4xi32>, tensor<4xi32>, tensor<4xi32>) -> tensor<*xf32>
  // expected-error @+1 {{needs at most 5 axes}}
  %1 = "tfl.strided_slice"(%a4, %a5, %a6, %a7) {new_axis_mask = 3 : i32} : (tensor<2x2x2x2xf32>, tensor<4xi32>, tensor<4xi32>, tensor<4xi32>) -> tensor<*xf32>
  return
}
