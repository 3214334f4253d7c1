// RUN: tf-opt %s -split-input-file -verify-diagnostics -tf-stack-ops-decomposition \
// RUN:   -tf-tensor-array-ops-decomposition -tf-tensor-list-ops-decomposition | FileCheck %s
// RUN: tf-opt %s -split-input-file -tf-replicate-tensor-list-init-ops | FileCheck %s -check-prefix=COPIES

!handle = tensor<!tf_type.resource>

// CHECK-LABEL: @stack
// CHECK: %[[BUFFER:.*]] = "tf.MlirLocalVarOp"() : () -> tensor<!tf_type.resource<tensor<4x2xf32>>>
// CHECK: %[[SIZE:.*]] = "tf.MlirLocalVarOp"
// CHECK: call @push(%[[BUFFER]], %arg0, %[[SIZE]])
// CHECK: tf.Slice
func.func @stack(%x: tensor<2xf32>) -> tensor<2xf32> {
  %limit = "tf.Const"() {value = dense<4> : tensor<i32>} : () -> tensor<i32>
  %stack = "tf.StackV2"(%limit) {elem_type = f32} : (tensor<i32>) -> !handle
  call @push(%stack, %x) : (!handle, tensor<2xf32>) -> ()
  %0 = "tf.StackPopV2"(%stack) : (!handle) -> tensor<2xf32>
  return %0 : tensor<2xf32>
}

// CHECK: tf.XlaDynamicUpdateSlice
func.func private @push(%stack: !handle, %x: tensor<2xf32>) {
  %0 = "tf.StackPushV2"(%stack, %x) : (!handle, tensor<2xf32>) -> tensor<2xf32>
  return
}

// -----

!handle = tensor<!tf_type.resource>

// A gradient sums over the iterations, so it is zeroed outside the loop.
// CHECK-LABEL: @gradient
// CHECK-COUNT-2: tf.MlirLocalVarOp
// CHECK: tf.WhileRegion
// CHECK-NOT: tf.MlirLocalVarOp
// CHECK: tf.AddV2
func.func @gradient(%x: tensor<f32>, %more: tensor<i1>) {
  %one = "tf.Const"() {value = dense<1> : tensor<i32>} : () -> tensor<i32>
  %array:2 = "tf.TensorArrayV3"(%one) {dtype = f32, element_shape = #tf_type.shape<>} : (tensor<i32>) -> (!handle, tensor<f32>)
  "tf.WhileRegion"() ({
    "tf.Yield"(%more) : (tensor<i1>) -> ()
  }, {
    %sum:2 = "tf.TensorArrayGradV3"(%array#0, %array#1) {source = "loss"} : (!handle, tensor<f32>) -> (!handle, tensor<f32>)
    %0 = "tf.TensorArrayWriteV3"(%sum#0, %one, %x, %sum#1) : (!handle, tensor<i32>, tensor<f32>, tensor<f32>) -> tensor<f32>
    "tf.Yield"() : () -> ()
  }) {is_stateless = false} : () -> ()
  return
}

// -----

!list = tensor<!tf_type.variant<tensor<f32>>>

// Stacking a list that is not full gives only the elements that it has.
// CHECK-LABEL: @list
// CHECK: %[[BUFFER:.*]] = "tf.XlaDynamicUpdateSlice"
// CHECK: %[[LENGTH:.*]] = "tf.AddV2"
// CHECK: "tf.Slice"(%[[BUFFER]], %{{.*}}, %[[LENGTH]])
// COPIES-LABEL: @list
// COPIES: %[[FIRST:.*]] = "tf.EmptyTensorList"
// COPIES: %[[SECOND:.*]] = "tf.EmptyTensorList"
// COPIES-DAG: (%[[FIRST]]
// COPIES-DAG: (%[[SECOND]]
func.func @list(%x: tensor<f32>) -> (tensor<?xf32>, tensor<i32>) {
  %limit = "tf.Const"() {value = dense<4> : tensor<i32>} : () -> tensor<i32>
  %scalar = "tf.Const"() {value = dense<> : tensor<0xi32>} : () -> tensor<0xi32>
  %empty = "tf.EmptyTensorList"(%scalar, %limit) : (tensor<0xi32>, tensor<i32>) -> !list
  %one = "tf.TensorListPushBack"(%empty, %x) : (!list, tensor<f32>) -> !list
  %0 = "tf.TensorListStack"(%one, %scalar) : (!list, tensor<0xi32>) -> tensor<?xf32>
  %1 = "tf.TensorListLength"(%empty) : (!list) -> tensor<i32>
  return %0, %1 : tensor<?xf32>, tensor<i32>
}

// -----

func.func @unbounded(%limit: tensor<i32>) {
  // expected-error @+1 {{no constant limit}}
  %0 = "tf.StackV2"(%limit) {elem_type = f32} : (tensor<i32>) -> tensor<!tf_type.resource>
  return
}

// -----

func.func @ragged(%wide: tensor<2x3xf32>, %tall: tensor<3x2xf32>) {
  %limit = "tf.Const"() {value = dense<2> : tensor<i32>} : () -> tensor<i32>
  // expected-error @+1 {{differ in their shapes}}
  %0 = "tf.StackV2"(%limit) {elem_type = f32} : (tensor<i32>) -> tensor<!tf_type.resource>
  %1 = "tf.StackPushV2"(%0, %wide) : (tensor<!tf_type.resource>, tensor<2x3xf32>) -> tensor<2x3xf32>
  %2 = "tf.StackPushV2"(%0, %tall) : (tensor<!tf_type.resource>, tensor<3x2xf32>) -> tensor<3x2xf32>
  return
}
