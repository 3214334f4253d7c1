// RUN: tf-opt %s -tf-inline-calls | FileCheck %s

// CHECK-LABEL: func @main
// CHECK-NEXT: tf.Sin
// CHECK-NEXT: tf.Sin
// CHECK-NEXT: tf.Sin
// CHECK-NEXT: tf.Cos
// CHECK-NEXT: tf.Tanh
// CHECK-NEXT: "tf.MapLike"({{.*}}) {f = @named}
// CHECK-NEXT: return
func.func @main(%x: tensor<f32>) -> tensor<f32> {
  %0 = call @twice(%x) : (tensor<f32>) -> tensor<f32>
  %1 = call @sine(%0) : (tensor<f32>) -> tensor<f32>
  %2 = call @public(%1) : (tensor<f32>) -> tensor<f32>
  %3 = call @named(%2) : (tensor<f32>) -> tensor<f32>
  %4 = "tf.MapLike"(%3) {f = @named} : (tensor<f32>) -> tensor<f32>
  return %4 : tensor<f32>
}

// CHECK-NOT: @twice
// CHECK-NOT: @sine
func.func private @twice(%x: tensor<f32>) -> tensor<f32> {
  %0 = call @sine(%x) : (tensor<f32>) -> tensor<f32>
  %1 = call @sine(%0) : (tensor<f32>) -> tensor<f32>
  return %1 : tensor<f32>
}

func.func private @sine(%x: tensor<f32>) -> tensor<f32> {
  %0 = "tf.Sin"(%x) : (tensor<f32>) -> tensor<f32>
  return %0 : tensor<f32>
}

// These two keep their bodies after their only call.
// CHECK-LABEL: func @public
// CHECK-NEXT: tf.Cos
func.func @public(%x: tensor<f32>) -> tensor<f32> {
  %0 = "tf.Cos"(%x) : (tensor<f32>) -> tensor<f32>
  return %0 : tensor<f32>
}

// CHECK-LABEL: func private @named
// CHECK-NEXT: tf.Tanh
func.func private @named(%x: tensor<f32>) -> tensor<f32> {
  %0 = "tf.Tanh"(%x) : (tensor<f32>) -> tensor<f32>
  return %0 : tensor<f32>
}
