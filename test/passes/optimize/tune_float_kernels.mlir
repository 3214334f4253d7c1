// RUN: litert-opt %s -tfl-tune-float-kernels | FileCheck %s

// CHECK-LABEL: @lone_channel
// CHECK: "tfl.pad"{{.*}} -> tensor<?x202x200xf32>
func.func @lone_channel(%x: tensor<?x200x200x1xf32>) -> tensor<?x202x200x1xf32> {
  %amounts = arith.constant dense<[[0, 0], [1, 1], [0, 0], [0, 0]]> : tensor<4x2xi32>
  %0 = "tfl.pad"(%x, %amounts) : (tensor<?x200x200x1xf32>, tensor<4x2xi32>) -> tensor<?x202x200x1xf32>
  return %0 : tensor<?x202x200x1xf32>
}

// CHECK-LABEL: @padded_channel
// CHECK: "tfl.pad"(%arg0
func.func @padded_channel(%x: tensor<?x200x200x1xf32>) -> tensor<?x200x200x3xf32> {
  %amounts = arith.constant dense<[[0, 0], [0, 0], [0, 0], [1, 1]]> : tensor<4x2xi32>
  %0 = "tfl.pad"(%x, %amounts) : (tensor<?x200x200x1xf32>, tensor<4x2xi32>) -> tensor<?x200x200x3xf32>
  return %0 : tensor<?x200x200x3xf32>
}
