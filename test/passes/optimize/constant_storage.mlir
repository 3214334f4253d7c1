// RUN: litert-opt %s -tfl-reduce-type-precision -unfold-large-splat-constant | FileCheck %s

// CHECK-LABEL: @narrow
// CHECK-NEXT: dense<[-8, 7]> : tensor<2xi4>
// CHECK-NEXT: dense<[-8, 8]> : tensor<2xi8>
func.func @narrow() {
  %0 = arith.constant dense<[-8, 7]> : tensor<2xi8>
  %1 = arith.constant dense<[-8, 8]> : tensor<2xi8>
  return
}

// CHECK-LABEL: @splats
// CHECK: tfl.fill{{.*}} -> tensor<200x200xf32>
// CHECK-NEXT: dense<2.000000e+00> : tensor<100x100xf32>
func.func @splats() -> (tensor<200x200xf32>, tensor<100x100xf32>) {
  %0 = arith.constant dense<2.0> : tensor<200x200xf32>
  %1 = arith.constant dense<2.0> : tensor<100x100xf32>
  return %0, %1 : tensor<200x200xf32>, tensor<100x100xf32>
}
