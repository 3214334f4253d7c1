// RUN: tf-opt %s -tf-decompose-ops | FileCheck %s

// CHECK-LABEL: @fixed_roll
func.func @fixed_roll(%x: tensor<5xf32>) -> tensor<5xf32> {
  // CHECK: %[[TAIL:.*]] = "tf.Slice"(%arg0, {{.*}} -> tensor<4xf32>
  // CHECK: %[[HEAD:.*]] = "tf.Slice"(%arg0, {{.*}} -> tensor<1xf32>
  // CHECK: "tf.ConcatV2"(%[[TAIL]], %[[HEAD]],
  %back = "tf.Const"() {value = dense<-1> : tensor<i32>} : () -> tensor<i32>
  %0 = "tf.Roll"(%x, %back, %back) : (tensor<5xf32>, tensor<i32>, tensor<i32>) -> tensor<5xf32>
  return %0 : tensor<5xf32>
}

// CHECK-LABEL: @open_roll
func.func @open_roll(%x: tensor<?xf32>, %by: tensor<i32>) -> tensor<?xf32> {
  // CHECK: tf.Roll
  %0 = "tf.Roll"(%x, %by, %by) : (tensor<?xf32>, tensor<i32>, tensor<i32>) -> tensor<?xf32>
  return %0 : tensor<?xf32>
}
