// RUN: tf-opt %s -split-input-file -verify-diagnostics | tf-opt -split-input-file | FileCheck %s

// CHECK-LABEL: @loop
func.func @loop(%x: tensor<f32>, %go: tensor<i1>) -> tensor<*xf32> {
  %result = tf_executor.graph {
    // CHECK: %[[NEXT:.*]], %[[TOKEN:.*]], %{{.*}} = tf_executor.NextIteration.Source : tensor<f32>
    %next:3 = tf_executor.NextIteration.Source : tensor<f32>
    // CHECK: tf_executor.Enter %arg0 frame "loop" parallel_iterations 1 : tensor<f32>
    %in:2 = tf_executor.Enter %x frame "loop" parallel_iterations 1 : tensor<f32>
    // CHECK: tf_executor.Merge %{{.*}}, %[[NEXT]] : tensor<f32>
    %merged:3 = tf_executor.Merge %in#0, %next#0 : tensor<f32>
    // CHECK: tf_executor.LoopCond %arg1, %{{.*}} : tensor<i1>
    %cond:2 = tf_executor.LoopCond %go, %merged#2 : tensor<i1>
    // CHECK: tf_executor.Switch %{{.*}}, %{{.*}} : tensor<f32>
    %way:3 = tf_executor.Switch %merged#0, %cond#0 : tensor<f32>
    // CHECK: tf_executor.island(%{{.*}}) wraps "tf.Neg"
    %body:2 = tf_executor.island(%cond#1) wraps "tf.Neg"(%way#1) : (tensor<f32>) -> tensor<f32>
    // CHECK: tf_executor.NextIteration.Sink[%[[TOKEN]]] %{{.*}} : tensor<f32>
    tf_executor.NextIteration.Sink[%next#1] %body#0 : tensor<f32>
    // CHECK: tf_executor.Exit %{{.*}} : (tensor<f32>) -> (tensor<*xf32>, !tf_executor.control)
    %out:2 = tf_executor.Exit %way#0 : (tensor<f32>) -> (tensor<*xf32>, !tf_executor.control)
    tf_executor.fetch %out#0 : tensor<*xf32>
  }
  return %result : tensor<*xf32>
}

// -----

func.func @bare_op(%x: tensor<f32>) {
  tf_executor.graph {
    // expected-error @+1 {{cannot stand directly in a tf_executor.graph}}
    %0 = "tf.Neg"(%x) : (tensor<f32>) -> tensor<f32>
  }
  return
}
