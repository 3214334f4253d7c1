// RUN: tf-opt %s -tf-decompose-reduce-dataset -tf-name-anonymous-iterators -tf-decompose-optionals \
// RUN:   -tf-materialize-passthrough-op | FileCheck %s

!optional = tensor<!tf_type.variant>

// The loop asks whether its optional has a value, so that one stays.
// CHECK-LABEL: @sum
// CHECK: "tf.Iterator"(){{.*}}shared_name = "_iterator1"
// CHECK: tf.WhileRegion
// CHECK: tf.OptionalHasValue
// CHECK: %[[ELEMENT:.*]] = "tf.OptionalGetValue"
// CHECK-NEXT: call @add(%{{.*}}, %[[ELEMENT]])
// CHECK: tf.ReduceDataset
func.func @sum(%data: tensor<!tf_type.variant>, %zero: tensor<f32>) -> (tensor<f32>, tensor<f32>) {
  %compiled = "tf.ReduceDataset"(%data, %zero) {f = @add, Tstate = [f32], Targuments = [], output_types = [f32], output_shapes = [#tf_type.shape<>], _xla_compile_device_type = "TPU"} : (tensor<!tf_type.variant>, tensor<f32>) -> tensor<f32>
  %plain = "tf.ReduceDataset"(%data, %zero) {f = @add, Tstate = [f32], Targuments = [], output_types = [f32], output_shapes = [#tf_type.shape<>]} : (tensor<!tf_type.variant>, tensor<f32>) -> tensor<f32>
  return %compiled, %plain : tensor<f32>, tensor<f32>
}

// CHECK-LABEL: private @add
// CHECK-NEXT: "tf.AddV2"(%arg0, %arg1)
func.func private @add(%sum: tensor<f32>, %element: tensor<f32>) -> tensor<f32> {
  %0 = "tf.MlirPassthroughOp"(%sum, %element) {mlir_module = "func.func @main(%a: tensor<f32>, %b: tensor<f32>) -> tensor<f32> { %0 = \"tf.AddV2\"(%a, %b) : (tensor<f32>, tensor<f32>) -> tensor<f32> return %0 : tensor<f32> }"} : (tensor<f32>, tensor<f32>) -> tensor<f32>
  return %0 : tensor<f32>
}

// CHECK-LABEL: @untested
// CHECK-NEXT: return %arg0
func.func @untested(%x: tensor<2xf32>) -> tensor<2xf32> {
  %0 = "tf.OptionalFromValue"(%x) : (tensor<2xf32>) -> !optional
  %1 = "tf.OptionalGetValue"(%0) {output_shapes = [#tf_type.shape<2>]} : (!optional) -> tensor<2xf32>
  return %1 : tensor<2xf32>
}
