// RUN: litert-opt %s -tfl-prepare-composite-funcs-tf=cell-clip=0 -verify-diagnostics | FileCheck %s

// CHECK-LABEL: @marked
// CHECK-NEXT: "tfl.custom"(%arg0) <{custom_code = "blur"
func.func @marked(%x: tensor<2xf32>) -> tensor<2xf32> attributes {tf._implements = #tf_type.func<@blur, {radius = 3, tfl_fusable_op = true}>} {
  return %x : tensor<2xf32>
}

// CHECK-LABEL: @too_few_arguments
// CHECK-NEXT: return
// expected-warning @+1 {{is not fused: the op takes 2 tensors}}
func.func @too_few_arguments(%x: tensor<2xf32>) -> tensor<2xf32> attributes {tf._implements = "addons:DenseImageWarp"} {
  return %x : tensor<2xf32>
}

!input = tensor<1x5x3xf32>
!state = tensor<1x2xf32>
!outputs = tensor<1x5x2xf32>

// CHECK-LABEL: @layer
// CHECK: "tfl.unidirectional_sequence_lstm"{{.*}}cell_clip = 0.0
func.func @layer(%x: !input, %h: !state, %c: !state, %w: tensor<3x8xf32>, %r: tensor<2x8xf32>, %b: tensor<8xf32>)
    -> (!state, !outputs, !state, !state, !state) attributes {tf.api_implements = "lstm_1"} {
  %0 = "tf.Steps"(%x) : (!input) -> !outputs
  return %h, %0, %h, %c, %c : !state, !outputs, !state, !state, !state
}

// CHECK-LABEL: @layer_whose_state_is_read
// CHECK-NEXT: "tf.Steps"
func.func @layer_whose_state_is_read(%x: !input, %h: !state, %c: !state, %w: tensor<3x8xf32>, %r: tensor<2x8xf32>, %b: tensor<8xf32>)
    -> (!state, !outputs, !state, !state, !state) attributes {tf.api_implements = "lstm_2"} {
  %0 = "tf.Steps"(%x) : (!input) -> !outputs
  return %h, %0, %h, %c, %c : !state, !outputs, !state, !state, !state
}

func.func @caller(%x: !input, %h: !state, %w: tensor<3x8xf32>, %r: tensor<2x8xf32>, %b: tensor<8xf32>) -> !state {
  %0:5 = call @layer_whose_state_is_read(%x, %h, %h, %w, %r, %b)
      : (!input, !state, !state, tensor<3x8xf32>, tensor<2x8xf32>, tensor<8xf32>) -> (!state, !outputs, !state, !state, !state)
  return %0#3 : !state
}
