// RUN: litert-opt %s -tfl-get-arithmetic-count | FileCheck %s

func.func @counts(%x: tensor<3x4xf32>, %y: tensor<3x5xf32>, %open: tensor<?xf32>, %shape: tensor<1xi32>) {
  // CHECK: tfl.batch_matmul{{.*}}_arithmetic_count = 120
  %0 = "tfl.batch_matmul"(%x, %y) {adj_x = true} : (tensor<3x4xf32>, tensor<3x5xf32>) -> tensor<4x5xf32>
  // CHECK: tfl.add{{.*}}_arithmetic_count = -1
  %1 = tfl.add %open, %open : tensor<?xf32>
  // CHECK-NOT: _arithmetic_count
  %2 = "tfl.reshape"(%x, %shape) : (tensor<3x4xf32>, tensor<1xi32>) -> tensor<12xf32>
  return
}
