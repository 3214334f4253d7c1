// RUN: litert-opt %s -tfl-prepare-quantize -tfl-quantize | FileCheck %s

// The scales of blocks do not follow their elements through a transpose.
// CHECK: "tfl.transpose"{{.*}} -> tensor<4x2xf32>
!q = !quant.uniform<i8:f32:{0:1, 1:2}, {{1.0, 0.125}, {0.5, 2.0}}>
func.func @main(%x: tensor<4x2xf32>) -> tensor<4x2xf32> {
  %w = "tfl.pseudo_qconst"() {qtype = tensor<2x4x!q>, value = dense<[[1,2,3,4],[100,101,102,103]]> : tensor<2x4xi8>} : () -> tensor<2x4x!q>
  %d = "tfl.dequantize"(%w) : (tensor<2x4x!q>) -> tensor<2x4xf32>
  %p = arith.constant dense<[1,0]> : tensor<2xi32>
  %t = "tfl.transpose"(%d, %p) : (tensor<2x4xf32>, tensor<2xi32>) -> tensor<4x2xf32>
  %r = tfl.add %x, %t {fused_activation_function = "NONE"} : tensor<4x2xf32>
  return %r : tensor<4x2xf32>
}
