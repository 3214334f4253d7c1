// RUN: tf-opt %s -split-input-file -verify-diagnostics -tf-shape-inference | FileCheck %s

// The -1 follows only if the two open sizes are known to be the same.
// CHECK-LABEL: @batch_cancels
// CHECK-SAME: -> (tensor<?x12xf32>, tensor<?x?xf32>)
func.func @batch_cancels(%x: tensor<?x3x4xf32>, %other: tensor<?x3x4xf32>) -> (tensor<*xf32>, tensor<*xf32>) {
  %zero = "tf.Const"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
  %rest = "tf.Const"() {value = dense<-1> : tensor<i32>} : () -> tensor<i32>
  %shape = "tf.Shape"(%x) : (tensor<?x3x4xf32>) -> tensor<*xi32>
  %batch = "tf.GatherV2"(%shape, %zero, %zero) : (tensor<*xi32>, tensor<i32>, tensor<i32>) -> tensor<*xi32>
  %target = "tf.Pack"(%batch, %rest) : (tensor<*xi32>, tensor<i32>) -> tensor<*xi32>
  %0 = "tf.Reshape"(%x, %target) : (tensor<?x3x4xf32>, tensor<*xi32>) -> tensor<*xf32>
  %1 = "tf.Reshape"(%other, %target) : (tensor<?x3x4xf32>, tensor<*xi32>) -> tensor<*xf32>
  return %0, %1 : tensor<*xf32>, tensor<*xf32>
}

// -----

func.func @mismatch(%x: tensor<2x3xf32>) -> tensor<*xf32> {
  // expected-error @+1 {{MatMul cannot take [2,3], [2,3]}}
  %0 = "tf.MatMul"(%x, %x) : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<*xf32>
  return %0 : tensor<*xf32>
}

// -----

// A shared callee gets what holds at all its calls.
// CHECK-LABEL: @callers
// CHECK-SAME: -> tensor<?x3xf32>
func.func @callers(%x: tensor<2x3xf32>, %y: tensor<4x3xf32>) -> tensor<*xf32> {
  %0 = "tf.PartitionedCall"(%x) {f = @callee} : (tensor<2x3xf32>) -> tensor<*xf32>
  %1 = "tf.PartitionedCall"(%y) {f = @callee} : (tensor<4x3xf32>) -> tensor<*xf32>
  return %0 : tensor<*xf32>
}

// CHECK: @callee(%arg0: tensor<?x3xf32>) -> tensor<?x3xf32>
func.func private @callee(%x: tensor<*xf32>) -> tensor<*xf32> {
  %0 = "tf.Neg"(%x) : (tensor<*xf32>) -> tensor<*xf32>
  return %0 : tensor<*xf32>
}

// -----

!list = tensor<!tf_type.variant<tensor<*xf32>>>

// CHECK-LABEL: @elements
// CHECK-SAME: -> (tensor<5xf32>, tensor<?xf32>)
func.func @elements(%shape: tensor<i32>, %i: tensor<i32>, %five: tensor<5xf32>, %six: tensor<6xf32>) -> (tensor<*xf32>, tensor<*xf32>) {
  %even = "tf.TensorListReserve"(%shape, %i) : (tensor<i32>, tensor<i32>) -> !list
  %0 = "tf.TensorListSetItem"(%even, %i, %five) : (!list, tensor<i32>, tensor<5xf32>) -> !list
  %1 = "tf.TensorListGetItem"(%0, %i, %shape) : (!list, tensor<i32>, tensor<i32>) -> tensor<*xf32>
  %ragged = "tf.TensorListReserve"(%shape, %i) : (tensor<i32>, tensor<i32>) -> !list
  %2 = "tf.TensorListSetItem"(%ragged, %i, %five) : (!list, tensor<i32>, tensor<5xf32>) -> !list
  %3 = "tf.TensorListSetItem"(%2, %i, %six) : (!list, tensor<i32>, tensor<6xf32>) -> !list
  %4 = "tf.TensorListGetItem"(%3, %i, %shape) : (!list, tensor<i32>, tensor<i32>) -> tensor<*xf32>
  return %1, %4 : tensor<*xf32>, tensor<*xf32>
}

// -----

// A loop with an invariant may change the shape that it starts with.
// CHECK-LABEL: @grows
// CHECK-SAME: -> tensor<?xf32>
func.func @grows(%x: tensor<1xf32>, %more: tensor<i1>) -> tensor<?xf32> {
  %axis = "tf.Const"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
  %0 = "tf.WhileRegion"(%x) ({
  ^bb0(%carried: tensor<?xf32>):
    "tf.Yield"(%more) : (tensor<i1>) -> ()
  }, {
  ^bb0(%carried: tensor<?xf32>):
    %1 = "tf.ConcatV2"(%carried, %x, %axis) : (tensor<?xf32>, tensor<1xf32>, tensor<i32>) -> tensor<?xf32>
    "tf.Yield"(%1) : (tensor<?xf32>) -> ()
  }) {is_stateless = true, shape_invariant} : (tensor<1xf32>) -> tensor<?xf32>
  return %0 : tensor<?xf32>
}
