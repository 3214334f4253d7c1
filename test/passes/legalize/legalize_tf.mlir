// RUN: litert-opt %s -tfl-legalize-tf | FileCheck %s

// CHECK-LABEL: @one_for_one
// CHECK-NEXT: "tfl.pack"(%arg0, %arg0) <{axis = -1 : i32, values_count = 2 : i32}>
func.func @one_for_one(%x: tensor<*xf32>) -> tensor<*xf32> {
  %0 = "tf.Pack"(%x, %x) {axis = -1} : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
  return %0 : tensor<*xf32>
}

// CHECK-LABEL: @no_kernel
// CHECK-NEXT: "tf.Exp"
func.func @no_kernel(%x: tensor<2xf64>) -> tensor<2xf64> {
  %0 = "tf.Exp"(%x) : (tensor<2xf64>) -> tensor<2xf64>
  return %0 : tensor<2xf64>
}

// CHECK-LABEL: @beyond_the_kernel
// CHECK: %[[WIDE:.*]] = "tfl.broadcast_to"(%arg1
// CHECK-NEXT: tfl.pow %arg0, %[[WIDE]]
func.func @beyond_the_kernel(%x: tensor<2x2x2x2x3xf32>, %y: tensor<3xf32>) -> tensor<2x2x2x2x3xf32> {
  %0 = "tf.Pow"(%x, %y) : (tensor<2x2x2x2x3xf32>, tensor<3xf32>) -> tensor<2x2x2x2x3xf32>
  return %0 : tensor<2x2x2x2x3xf32>
}
