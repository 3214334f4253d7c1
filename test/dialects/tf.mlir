// RUN: tf-opt %s -split-input-file -verify-diagnostics | tf-opt -split-input-file | FileCheck %s

// CHECK-LABEL: @types
// CHECK-SAME: tensor<!tf_type.resource<tensor<2x?xf32>>>, tensor<*x!tf_type.variant>, tensor<!tf_type.f32ref>, tensor<!tf_type.quint8>
// CHECK-SAME: a = #tf_type.shape<?x3>, b = #tf_type.shape<*>, c = #tf_type.shape<>, d = #tf_type.func<@f, {n = 1 : i64}>
func.func private @types(tensor<!tf_type.resource<tensor<2x?xf32>>>, tensor<*x!tf_type.variant>, tensor<!tf_type.f32ref>, tensor<!tf_type.quint8>)
    attributes {a = #tf_type.shape<?x3>, b = #tf_type.shape<*>, c = #tf_type.shape<>, d = #tf_type.func<@f, {n = 1}>}

// The registry's attributes become properties. Others, and those of unknown ops, do not.
// CHECK-LABEL: @attributes
func.func @attributes(%x: tensor<2x2xf32>) -> tensor<2x2xf32> {
  // CHECK: "tf.MatMul"(%arg0, %arg0) <{transpose_b = true}> {device = "CPU"}
  %0 = "tf.MatMul"(%x, %x) {device = "CPU", transpose_b = true} : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x2xf32>
  // CHECK: "tf.Mine"(%0) {axis = 1 : i64}
  %1 = "tf.Mine"(%0) {axis = 1} : (tensor<2x2xf32>) -> tensor<2x2xf32>
  return %1 : tensor<2x2xf32>
}

// -----

func.func @operand_count(%x: tensor<f32>) {
  // expected-error @+1 {{cannot have 1 operands}}
  %0 = "tf.AddV2"(%x) : (tensor<f32>) -> tensor<f32>
  return
}

// -----

func.func @mixed_types(%x: tensor<f32>, %y: tensor<i32>) {
  // expected-error @+1 {{cannot have 'tensor<i32>' for 'y'}}
  %0 = "tf.AddV2"(%x, %y) : (tensor<f32>, tensor<i32>) -> tensor<f32>
  return
}

// -----

func.func @choice(%x: tensor<*xf32>) {
  // expected-error @+1 {{invalid value for 'padding', which is one of SAME|VALID|EXPLICIT}}
  %0 = "tf.Conv2D"(%x, %x) {padding = "FULL", strides = [1, 1, 1, 1]} : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
  return
}
