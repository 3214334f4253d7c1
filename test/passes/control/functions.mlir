// RUN: tf-opt %s -tf-remove-unused-arguments -tf-guarantee-all-funcs-one-use | FileCheck %s

// CHECK-LABEL: @main
// CHECK-NEXT: %[[ONCE:.*]] = call @step(%arg0)
// CHECK-NEXT: %[[TWICE:.*]] = call @step_0(%[[ONCE]])
// CHECK-NEXT: return %[[TWICE]], %arg1
func.func @main(%v: tensor<f32>, %w: tensor<f32>, %unused: tensor<f32>) -> (tensor<f32>, tensor<f32>) {
  %0:2 = call @step(%v, %w) : (tensor<f32>, tensor<f32>) -> (tensor<f32>, tensor<f32>)
  %1:2 = call @step(%0#0, %0#1) : (tensor<f32>, tensor<f32>) -> (tensor<f32>, tensor<f32>)
  return %1#0, %1#1 : tensor<f32>, tensor<f32>
}

func.func private @step(%v: tensor<f32>, %passed: tensor<f32>) -> (tensor<f32>, tensor<f32>) {
  %0 = "tf.Sin"(%v) : (tensor<f32>) -> tensor<f32>
  return %0, %passed : tensor<f32>, tensor<f32>
}
