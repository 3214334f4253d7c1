// RUN: litert-opt %s -tfl-split-merged-operands -split-input-file -verify-diagnostics | FileCheck %s

!steps = tensor<1x3x1xf32>
!one = tensor<1x1xf32>

// CHECK: %[[FIRST:.*]] = arith.constant
// CHECK-NEXT: _rnn"(%arg0, %[[FIRST]], %[[FIRST]], %arg1, %[[FIRST]])
// CHECK-NEXT: %[[SECOND:.*]] = arith.constant
// CHECK-NEXT: _rnn"(%0, %[[FIRST]], %[[FIRST]], %arg1, %[[SECOND]])
func.func @only_states(%x: !steps, %bias: tensor<1xf32>) -> !steps {
  %c = arith.constant dense<0.0> : !one
  %0 = "tfl.unidirectional_sequence_rnn"(%x, %c, %c, %bias, %c) {time_major = false} : (!steps, !one, !one, tensor<1xf32>, !one) -> !steps
  %1 = "tfl.unidirectional_sequence_rnn"(%0, %c, %c, %bias, %c) {time_major = false} : (!steps, !one, !one, tensor<1xf32>, !one) -> !steps
  return %1 : !steps
}

// -----

!steps = tensor<1x3x1xf32>
!one = tensor<1x1xf32>

func.func @computed_state(%x: !steps, %bias: tensor<1xf32>, %c: !one) -> !steps {
  %0 = "tfl.unidirectional_sequence_rnn"(%x, %c, %c, %bias, %c) {time_major = false} : (!steps, !one, !one, tensor<1xf32>, !one) -> !steps
  // expected-error @below {{a computed tensor is the state of two}}
  %1 = "tfl.unidirectional_sequence_rnn"(%0, %c, %c, %bias, %c) {time_major = false} : (!steps, !one, !one, tensor<1xf32>, !one) -> !steps
  return %1 : !steps
}
