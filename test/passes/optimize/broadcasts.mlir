// RUN: litert-opt %s -tfl-optimize-broadcast-like | FileCheck %s
// RUN: litert-opt %s -tfl-optimize-broadcast-like=unsafe-fuse-dynamic-shaped-broadcast \
// RUN:   | FileCheck %s --check-prefix=TRUSTING

// CHECK-LABEL: @uniform_constant
// CHECK: tfl.sub{{.*}}(tensor<2x3xf32>, tensor<f32>)
// CHECK: tfl.sub{{.*}}(tensor<3xf32>, tensor<2x3xf32>)
func.func @uniform_constant(%x: tensor<2x3xf32>, %row: tensor<3xf32>) -> (tensor<2x3xf32>, tensor<2x3xf32>) {
  %c = arith.constant dense<7.0> : tensor<2x3xf32>
  %0 = tfl.sub %x, %c : tensor<2x3xf32>
  %1 = tfl.sub(%row, %c) : (tensor<3xf32>, tensor<2x3xf32>) -> tensor<2x3xf32>
  return %0, %1 : tensor<2x3xf32>, tensor<2x3xf32>
}

// `%x` may have one element, and `%count` ask for more.
// CHECK-LABEL: @open_size
// CHECK: tfl.fill
// TRUSTING-LABEL: @open_size
// TRUSTING-NEXT: tfl.add(%arg0, %arg2)
func.func @open_size(%x: tensor<?xf32>, %count: tensor<1xi32>, %y: tensor<f32>) -> tensor<?xf32> {
  %0 = "tfl.fill"(%count, %y) : (tensor<1xi32>, tensor<f32>) -> tensor<?xf32>
  %1 = tfl.add %x, %0 : tensor<?xf32>
  return %1 : tensor<?xf32>
}
