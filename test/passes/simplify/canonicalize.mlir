// RUN: tf-opt %s -canonicalize=test-convergence | FileCheck %s

// CHECK-LABEL: @neutral_operand
func.func @neutral_operand(%x: tensor<?x3xf32>, %y: tensor<?x1xf32>) -> (tensor<?x3xf32>, tensor<?x3xf32>) {
  // The zeros widen %y, so that sum stays.
  // CHECK: %[[WIDE:.*]] = "tf.AddV2"(%arg1, %cst)
  // CHECK-NEXT: return %arg0, %[[WIDE]]
  %zeros = "tf.Const"() {value = dense<0.0> : tensor<3xf32>} : () -> tensor<3xf32>
  %0 = "tf.Add"(%zeros, %x) : (tensor<3xf32>, tensor<?x3xf32>) -> tensor<?x3xf32>
  %1 = "tf.Add"(%zeros, %y) : (tensor<3xf32>, tensor<?x1xf32>) -> tensor<?x3xf32>
  return %0, %1 : tensor<?x3xf32>, tensor<?x3xf32>
}

// CHECK-LABEL: @negated_order
func.func @negated_order(%i: tensor<i32>, %f: tensor<f32>) -> (tensor<i1>, tensor<i1>) {
  // CHECK: "tf.GreaterEqual"(%arg0, %arg0) {device = "/CPU:0"}
  // CHECK: "tf.Less"(%arg1, %arg1)
  // CHECK: "tf.LogicalNot"
  %0 = "tf.Less"(%i, %i) : (tensor<i32>, tensor<i32>) -> tensor<i1>
  %1 = "tf.LogicalNot"(%0) {device = "/CPU:0"} : (tensor<i1>) -> tensor<i1>
  %2 = "tf.Less"(%f, %f) : (tensor<f32>, tensor<f32>) -> tensor<i1>
  %3 = "tf.LogicalNot"(%2) : (tensor<i1>) -> tensor<i1>
  return %1, %3 : tensor<i1>, tensor<i1>
}

// CHECK-LABEL: @exact_reciprocal
func.func @exact_reciprocal(%x: tensor<f32>) -> tensor<f32> {
  // CHECK: dense<1.250000e-01>
  // CHECK: "tf.Mul"
  // CHECK: "tf.RealDiv"
  %eight = "tf.Const"() {value = dense<8.0> : tensor<f32>} : () -> tensor<f32>
  %three = "tf.Const"() {value = dense<3.0> : tensor<f32>} : () -> tensor<f32>
  %0 = "tf.RealDiv"(%x, %eight) : (tensor<f32>, tensor<f32>) -> tensor<f32>
  %1 = "tf.RealDiv"(%0, %three) : (tensor<f32>, tensor<f32>) -> tensor<f32>
  return %1 : tensor<f32>
}

// CHECK-LABEL: @keeps_types
func.func @keeps_types(%x: tensor<2x5xf32>) -> tensor<*xi32> {
  // CHECK: dense<[2, 5]> : tensor<2xi32>}> : () -> tensor<*xi32>
  %0 = "tf.Shape"(%x) : (tensor<2x5xf32>) -> tensor<*xi32>
  return %0 : tensor<*xi32>
}

// CHECK-LABEL: @unchanged_in_loop
func.func @unchanged_in_loop(%limit: tensor<i32>, %start: tensor<i32>) -> (tensor<i32>, tensor<i32>) {
  // CHECK: %[[LAST:.*]] = "tf.WhileRegion"(%arg1)
  // CHECK: return %arg0, %[[LAST]]
  %0:2 = "tf.WhileRegion"(%limit, %start) ({
  ^bb0(%n: tensor<i32>, %i: tensor<i32>):
    %go = "tf.Less"(%i, %n) : (tensor<i32>, tensor<i32>) -> tensor<i1>
    "tf.Yield"(%go) : (tensor<i1>) -> ()
  }, {
  ^bb0(%n: tensor<i32>, %i: tensor<i32>):
    %next = "tf.AddV2"(%i, %i) : (tensor<i32>, tensor<i32>) -> tensor<i32>
    "tf.Yield"(%n, %next) : (tensor<i32>, tensor<i32>) -> ()
  }) {is_stateless = true} : (tensor<i32>, tensor<i32>) -> (tensor<i32>, tensor<i32>)
  return %0#0, %0#1 : tensor<i32>, tensor<i32>
}
