// RUN: tf-opt %s -canonicalize | FileCheck %s

// A double cannot tell these ends apart.
// CHECK-LABEL: @range_of_large_integers
// CHECK: dense<[1152921504606846976, 1152921504606846978]>
func.func @range_of_large_integers() -> tensor<?xi64> {
  %start = "tf.Const"() {value = dense<1152921504606846976> : tensor<i64>} : () -> tensor<i64>
  %limit = "tf.Const"() {value = dense<1152921504606846979> : tensor<i64>} : () -> tensor<i64>
  %step = "tf.Const"() {value = dense<2> : tensor<i64>} : () -> tensor<i64>
  %y = "tf.Range"(%start, %limit, %step) : (tensor<i64>, tensor<i64>, tensor<i64>) -> tensor<?xi64>
  return %y : tensor<?xi64>
}

// CHECK-LABEL: @empty_with_long_axes
// CHECK-NOT: tf.ResizeBilinear
func.func @empty_with_long_axes() -> tensor<0x2000000000x1x1xf32> {
  %x = "tf.Const"() {value = dense<> : tensor<0x1x1x1xf32>} : () -> tensor<0x1x1x1xf32>
  %size = "tf.Const"() {value = dense<[2000000000, 1]> : tensor<2xi32>} : () -> tensor<2xi32>
  %y = "tf.ResizeBilinear"(%x, %size) : (tensor<0x1x1x1xf32>, tensor<2xi32>) -> tensor<0x2000000000x1x1xf32>
  return %y : tensor<0x2000000000x1x1xf32>
}

// One axis at a time, these two would pass through a million rows of many columns.
// CHECK-LABEL: @column_resized_to_row
// CHECK: dense<1.000000e+00> : tensor<1x1x1000000x1xf32>
func.func @column_resized_to_row() -> tensor<1x1x1000000x1xf32> {
  %x = "tf.Const"() {value = dense<1.0> : tensor<1x1000000x1x1xf32>} : () -> tensor<1x1000000x1x1xf32>
  %size = "tf.Const"() {value = dense<[1, 1000000]> : tensor<2xi32>} : () -> tensor<2xi32>
  %y = "tf.ResizeNearestNeighbor"(%x, %size) : (tensor<1x1000000x1x1xf32>, tensor<2xi32>) -> tensor<1x1x1000000x1xf32>
  return %y : tensor<1x1x1000000x1xf32>
}

// CHECK-LABEL: @column_transformed_to_row
// CHECK-NOT: tf.RFFT2D
func.func @column_transformed_to_row() -> tensor<1x4097xcomplex<f32>> {
  %x = "tf.Const"() {value = dense<1.0> : tensor<1000000x1xf32>} : () -> tensor<1000000x1xf32>
  %lengths = "tf.Const"() {value = dense<[1, 8192]> : tensor<2xi32>} : () -> tensor<2xi32>
  %y = "tf.RFFT2D"(%x, %lengths) : (tensor<1000000x1xf32>, tensor<2xi32>) -> tensor<1x4097xcomplex<f32>>
  return %y : tensor<1x4097xcomplex<f32>>
}

// CHECK-LABEL: @quadratic_work_stays
// CHECK: tf.LRN
// CHECK: tf.RFFT
func.func @quadratic_work_stays() -> (tensor<*xf32>, tensor<*xcomplex<f32>>) {
  %x = "tf.Const"() {value = dense<1.0> : tensor<1x1x1x1000003xf32>} : () -> tensor<1x1x1x1000003xf32>
  %prime = "tf.Const"() {value = dense<1000003> : tensor<1xi32>} : () -> tensor<1xi32>
  %0 = "tf.LRN"(%x) {depth_radius = 1000000 : i64} : (tensor<1x1x1x1000003xf32>) -> tensor<*xf32>
  %1 = "tf.RFFT"(%x, %prime) : (tensor<1x1x1x1000003xf32>, tensor<1xi32>) -> tensor<*xcomplex<f32>>
  return %0, %1 : tensor<*xf32>, tensor<*xcomplex<f32>>
}

// A scalar's shape is static even if its rule could make nothing of the other operands.
// CHECK-LABEL: @scalar_results_of_bad_operands
// CHECK: tf.GatherV2
// CHECK: tf.Pad
func.func @scalar_results_of_bad_operands() -> (tensor<*xi32>, tensor<*xi32>) {
  %x = "tf.Const"() {value = dense<[1, 2]> : tensor<2xi32>} : () -> tensor<2xi32>
  %one = "tf.Const"() {value = dense<1> : tensor<i32>} : () -> tensor<i32>
  %axes = "tf.Const"() {value = dense<0> : tensor<2xi32>} : () -> tensor<2xi32>
  %pads = "tf.Const"() {value = dense<900000000> : tensor<300x2xi32>} : () -> tensor<300x2xi32>
  %0 = "tf.GatherV2"(%x, %one, %axes) : (tensor<2xi32>, tensor<i32>, tensor<2xi32>) -> tensor<*xi32>
  %1 = "tf.Pad"(%one, %pads) : (tensor<i32>, tensor<300x2xi32>) -> tensor<*xi32>
  return %0, %1 : tensor<*xi32>, tensor<*xi32>
}
