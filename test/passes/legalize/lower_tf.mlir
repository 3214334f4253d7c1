// RUN: litert-opt %s -tfl-lower-tf -tfl-runtime-verify | FileCheck %s

// CHECK-LABEL: @dense
// CHECK: %[[WEIGHTS:.*]] = arith.constant dense<{{\[\[}}1.000000e+00, 3.000000e+00], [2.000000e+00, 4.000000e+00]]>
// CHECK: "tfl.fully_connected"(%arg0, %[[WEIGHTS]], %{{.*}}) <{fused_activation_function = "NONE", keep_num_dims = false, weights_format = "DEFAULT"}>
func.func @dense(%x: tensor<?x2xf32>) -> tensor<?x2xf32> {
  %w = "tf.Const"() {value = dense<[[1.0, 2.0], [3.0, 4.0]]> : tensor<2x2xf32>} : () -> tensor<2x2xf32>
  %0 = "tf.MatMul"(%x, %w) : (tensor<?x2xf32>, tensor<2x2xf32>) -> tensor<?x2xf32>
  return %0 : tensor<?x2xf32>
}

// To the runtime, an int8 tensor is a quantized one.
// CHECK-LABEL: @narrow_integers
// CHECK: tfl.add {{.*}} : tensor<2xi32>
// CHECK-NEXT: "tfl.cast"{{.*}} -> tensor<2xi8>
func.func @narrow_integers(%x: tensor<2xi8>) -> tensor<2xi8> {
  %0 = "tf.AddV2"(%x, %x) : (tensor<2xi8>, tensor<2xi8>) -> tensor<2xi8>
  return %0 : tensor<2xi8>
}
