// RUN: litert-opt %s -canonicalize | FileCheck %s

// CHECK-LABEL: @repacked
// CHECK-NEXT: %[[ROWS:.*]]:2 = "tfl.unpack"
// CHECK-NEXT: %[[COLUMNS:.*]] = "tfl.pack"
// CHECK-NEXT: return %arg0, %[[COLUMNS]]
func.func @repacked(%x: tensor<2x2xf32>) -> (tensor<2x2xf32>, tensor<2x2xf32>) {
  %0:2 = "tfl.unpack"(%x) {axis = 0 : i32, num = 2 : i32} : (tensor<2x2xf32>) -> (tensor<2xf32>, tensor<2xf32>)
  %1 = "tfl.pack"(%0#0, %0#1) {axis = 0 : i32, values_count = 2 : i32} : (tensor<2xf32>, tensor<2xf32>) -> tensor<2x2xf32>
  %2 = "tfl.pack"(%0#0, %0#1) {axis = 1 : i32, values_count = 2 : i32} : (tensor<2xf32>, tensor<2xf32>) -> tensor<2x2xf32>
  return %1, %2 : tensor<2x2xf32>, tensor<2x2xf32>
}

// Zero times infinity is NaN.
// CHECK-LABEL: @times_zero
// CHECK-NOT: tfl.mul %arg0
// CHECK: tfl.mul %arg1
func.func @times_zero(%i: tensor<2xi32>, %f: tensor<2xf32>) -> (tensor<2xi32>, tensor<2xf32>) {
  %i0 = arith.constant dense<0> : tensor<2xi32>
  %f0 = arith.constant dense<0.0> : tensor<2xf32>
  %0 = tfl.mul %i, %i0 : tensor<2xi32>
  %1 = tfl.mul %f, %f0 : tensor<2xf32>
  return %0, %1 : tensor<2xi32>, tensor<2xf32>
}

// CHECK-LABEL: @loop_passes_a_limit_on
// CHECK: %[[LAST:.*]] = "tfl.while"(%arg0)
// CHECK: tfl.less({{.*}}, %arg1)
// CHECK: return %[[LAST]], %arg1
func.func @loop_passes_a_limit_on(%start: tensor<i32>, %limit: tensor<i32>) -> (tensor<i32>, tensor<i32>) {
  %0:2 = "tfl.while"(%start, %limit) ({
  ^bb0(%i: tensor<i32>, %n: tensor<i32>):
    %more = tfl.less(%i, %n) : (tensor<i32>, tensor<i32>) -> tensor<i1>
    "tfl.yield"(%more) : (tensor<i1>) -> ()
  }, {
  ^bb0(%i: tensor<i32>, %n: tensor<i32>):
    %next = tfl.add %i, %i : tensor<i32>
    "tfl.yield"(%next, %n) : (tensor<i32>, tensor<i32>) -> ()
  }) : (tensor<i32>, tensor<i32>) -> (tensor<i32>, tensor<i32>)
  return %0#0, %0#1 : tensor<i32>, tensor<i32>
}

// CHECK-LABEL: @constants
// CHECK-NEXT: %[[SUM:.*]] = arith.constant dense<[0.000000e+00, 3.000000e+00]>
// CHECK-NEXT: return %[[SUM]]
func.func @constants() -> tensor<2xf32> {
  %c = "tfl.pseudo_const"() {value = dense<[-1.0, 1.5]> : tensor<2xf32>} : () -> tensor<2xf32>
  %0 = tfl.add %c, %c {fused_activation_function = "RELU"} : tensor<2xf32>
  return %0 : tensor<2xf32>
}
