// RUN: litert-opt %s -tfl-prepare-quantize="quantize-signed post-training-quantize" -tfl-quantize -tfl-post-quantize=keep-float-ports | FileCheck %s
// RUN: litert-opt %s -tfl-prepare-quantize="quantize-signed post-training-quantize" -tfl-quantize -tfl-post-quantize=keep-float-ports -tfl-modify-io-nodes=test-io-types=uint8,int8 | FileCheck %s --check-prefix=PORTS
// RUN: litert-opt %s -tfl-prepare-quantize="quantize-signed post-training-quantize" -tfl-quantize=numeric-verify | FileCheck %s --check-prefix=VERIFY

// CHECK-LABEL: @main
// CHECK-DAG: %[[BIAS:.*]] = "tfl.pseudo_qconst"{{.*}}i32:f32:0, {1.000000e+00,2.000000e+00}{{.*}}dense<[4, -2]>
// CHECK-DAG: %[[WEIGHTS:.*]] = "tfl.pseudo_qconst"{{.*}}dense<{{\[}}[127, 1], [-127, 3]]>
// CHECK-DAG: %[[INPUT:.*]] = "tfl.quantize"(%arg0)
// CHECK: "tfl.fully_connected"(%[[INPUT]], %[[WEIGHTS]], %[[BIAS]])
// CHECK-NEXT: "tfl.tanh"{{.*}} -> tensor<1x2x!quant.uniform<i8:f32, 7.812500e-03>>
// PORTS: @main(%arg0: tensor<1x2x!quant.uniform<u8:f32, 1.000000e+00>>) -> tensor<1x2x!quant.uniform<i8:f32, 7.812500e-03>>
// VERIFY: %[[FLOAT:.*]] = "tfl.tanh"{{.*}} -> tensor<1x2xf32>
// VERIFY-NEXT: %[[INTEGER:.*]] = "tfl.tanh"
// VERIFY-NEXT: "tfl.NumericVerify"(%[[INTEGER]], %[[FLOAT]])
func.func @main(%x: tensor<1x2xf32>) -> tensor<1x2xf32> {
  %w = arith.constant dense<[[127.0, 1.0], [-254.0, 6.0]]> : tensor<2x2xf32>
  %b = arith.constant dense<[4.0, -4.0]> : tensor<2xf32>
  %0 = "quantfork.stats"(%x) {layerStats = dense<[0.0, 255.0]> : tensor<2xf32>} : (tensor<1x2xf32>) -> tensor<1x2xf32>
  %1 = "tfl.fully_connected"(%0, %w, %b) {fused_activation_function = "NONE"} : (tensor<1x2xf32>, tensor<2x2xf32>, tensor<2xf32>) -> tensor<1x2xf32>
  %2 = "quantfork.stats"(%1) {layerStats = dense<[-99.0, 99.0]> : tensor<2xf32>} : (tensor<1x2xf32>) -> tensor<1x2xf32>
  %3 = "tfl.tanh"(%2) : (tensor<1x2xf32>) -> tensor<1x2xf32>
  return %3 : tensor<1x2xf32>
}

// CHECK-LABEL: @no_integer_kernel
// CHECK-NEXT: %[[RESULT:.*]] = "tfl.sin"(%arg0)
// CHECK-NEXT: return %[[RESULT]]
func.func @no_integer_kernel(%x: tensor<2xf32>) -> tensor<2xf32> {
  %0 = "quantfork.stats"(%x) {layerStats = dense<[0.0, 2.0]> : tensor<2xf32>} : (tensor<2xf32>) -> tensor<2xf32>
  %1 = "tfl.sin"(%0) : (tensor<2xf32>) -> tensor<2xf32>
  %2 = "quantfork.stats"(%1) {layerStats = dense<[0.0, 1.0]> : tensor<2xf32>} : (tensor<2xf32>) -> tensor<2xf32>
  return %2 : tensor<2xf32>
}
