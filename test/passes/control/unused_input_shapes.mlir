// RUN: tf-opt %s -tf-remove-unused-arguments | FileCheck %s

// CHECK: @f(%arg0: tensor<3xf32>) {{.*}}tf._input_shapes = [#tf_type.shape<3>]
func.func private @f(%a: tensor<2xf32>, %b: tensor<3xf32>) -> tensor<3xf32> attributes {tf._input_shapes = [#tf_type.shape<2>, #tf_type.shape<3>]} {
  %r = "tf.Neg"(%b) : (tensor<3xf32>) -> tensor<3xf32>
  return %r : tensor<3xf32>
}
func.func @main(%a: tensor<2xf32>, %b: tensor<3xf32>) -> tensor<3xf32> {
  %r = func.call @f(%a, %b) : (tensor<2xf32>, tensor<3xf32>) -> tensor<3xf32>
  return %r : tensor<3xf32>
}
