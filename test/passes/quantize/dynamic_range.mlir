// RUN: litert-opt %s -tfl-prepare-quantize-dynamic-range -tfl-quantize=enable-dynamic-range-quantization | FileCheck %s
// RUN: litert-opt %s -tfl-prepare-quantize-dynamic-range -tfl-quantize=enable-dynamic-range-quantization -tfl-decompose-hybrid-quantization | FileCheck %s --check-prefix=FLOAT
// RUN: litert-opt %s -tfl-prepare-quantize-dynamic-range=enable-float16-quantization | FileCheck %s --check-prefix=HALF

// CHECK: %[[SMALL:.*]] = arith.constant dense<1.000000e+05>
// CHECK: %[[LARGE:.*]] = "tfl.pseudo_qconst"{{.*}}dense<127>
// CHECK-NEXT: "tfl.batch_matmul"(%arg0, %[[LARGE]])
// CHECK-NEXT: "tfl.batch_matmul"(%{{.*}}, %[[SMALL]])
// FLOAT: %[[LARGE:.*]] = "tfl.dequantize"
// FLOAT-NEXT: "tfl.batch_matmul"(%arg0, %[[LARGE]])
// HALF-DAG: dense<5.000000e-01> : tensor<32x32xf16>
// HALF-DAG: dense<1.000000e+05> : tensor<32x2xf32>
func.func @weights(%x: tensor<1x32xf32>) -> tensor<1x2xf32> {
  %large = arith.constant dense<0.5> : tensor<32x32xf32>
  %small = arith.constant dense<1.0e5> : tensor<32x2xf32>
  %0 = "tfl.batch_matmul"(%x, %large) : (tensor<1x32xf32>, tensor<32x32xf32>) -> tensor<1x32xf32>
  %1 = "tfl.batch_matmul"(%0, %small) : (tensor<1x32xf32>, tensor<32x2xf32>) -> tensor<1x2xf32>
  return %1 : tensor<1x2xf32>
}
