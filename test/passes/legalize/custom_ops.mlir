// RUN: litert-opt %s -tfl-raise-custom-ops -tfl-raise-custom-ops | FileCheck %s --check-prefix=RAISE
// RUN: litert-opt %s -tfl-lift-tflite-flex-ops | FileCheck %s --check-prefix=LIFT

// RAISE-LABEL: @unknown
// RAISE-NEXT: "tf.Neg"
// RAISE-NEXT: "tfl.custom_tf"
// RAISE-NEXT: ^bb0(%[[X:.*]]: tensor<2xf32>):
// RAISE-NEXT: "tf.Blur"(%[[X]])
func.func @unknown(%x: tensor<2xf32>) -> tensor<2xf32> {
  %0 = "tf.Neg"(%x) : (tensor<2xf32>) -> tensor<2xf32>
  %1 = "tf.Blur"(%0) {radius = 3} : (tensor<2xf32>) -> tensor<2xf32>
  return %1 : tensor<2xf32>
}

// LIFT-LABEL: @flex
// LIFT-NEXT: "tf.Erf"(%arg0) {T = f32}
// LIFT-NEXT: custom_code = "FlexErf"
func.func @flex(%x: tensor<2xf32>) -> tensor<2xf32> {
  %0 = "tfl.custom"(%x) {custom_code = "FlexErf", custom_option = #tfl<const_bytes : "0x03457266001012034572661A002A070A015412023001000217131414042801">} : (tensor<2xf32>) -> tensor<2xf32>
  %1 = "tfl.custom"(%0) {custom_code = "FlexErf", custom_option = #tfl<const_bytes : "0x0102">} : (tensor<2xf32>) -> tensor<2xf32>
  return %1 : tensor<2xf32>
}
