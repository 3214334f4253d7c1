// RUN: tf-opt %s -split-input-file -verify-diagnostics | tf-opt -split-input-file | FileCheck %s

// CHECK-LABEL: @replicated_and_packed
func.func @replicated_and_packed(%x: tensor<f32>, %y: tensor<f32>, %n: tensor<i32>) {
  // CHECK: tf_device.replicate([%arg0, %arg1] as %[[EACH:.*]]: tensor<f32>, %arg2 as %{{.*}}: tensor<i32>) {n = 2 : i32}
  %0:2 = tf_device.replicate([%x, %y] as %each: tensor<f32>, %n as %all: tensor<i32>) {n = 2 : i32} {
    // CHECK: tf_device.return %[[EACH]]
    tf_device.return %each : tensor<f32>
  }
  return
}

// -----

func.func @a_device_short() {
  // expected-error @+1 {{one device for each replica}}
  tf_device.replicate {n = 2 : i32, devices = {CORE = ["/device:TPU:0"]}} {
  }
  return
}

// -----

func.func @a_result_short(%x: tensor<f32>) {
  // expected-error @+1 {{the results of each in turn}}
  %0 = "tf_device.parallel_execute"() ({
    tf_device.return %x : tensor<f32>
  }, {
    tf_device.return %x : tensor<f32>
  }) : () -> tensor<f32>
  return
}
