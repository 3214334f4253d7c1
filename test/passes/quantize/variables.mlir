// RUN: litert-opt %s -tfl-quantize-variables | FileCheck %s

!quantized = tensor<2x!quant.uniform<i8:f32, 0.5>>
!handle = tensor<!tf_type.resource>

// CHECK-LABEL: @write
// CHECK: "tfl.assign_variable"(%{{.*}}, %arg0)
func.func @write(%q: !quantized) {
  %v = "tfl.var_handle"() {shared_name = "state"} : () -> !handle
  %x = "tfl.dequantize"(%q) : (!quantized) -> tensor<2xf32>
  "tfl.assign_variable"(%v, %x) : (!handle, tensor<2xf32>) -> ()
  return
}

// CHECK-LABEL: @read
// CHECK: "tfl.read_variable"{{.*}} -> tensor<2x!quant.uniform<i8:f32, 5.000000e-01>>
// CHECK: "tfl.read_variable"{{.*}} -> tensor<2xf32>
func.func @read() -> (tensor<2xf32>, tensor<2xf32>) {
  %v = "tfl.var_handle"() {shared_name = "state"} : () -> !handle
  %w = "tfl.var_handle"() {shared_name = "other"} : () -> !handle
  %0 = "tfl.read_variable"(%v) : (!handle) -> tensor<2xf32>
  %1 = "tfl.read_variable"(%w) : (!handle) -> tensor<2xf32>
  return %0, %1 : tensor<2xf32>, tensor<2xf32>
}
