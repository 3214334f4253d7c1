// RUN: litert-opt %s -tfl-legalize-tf-while | FileCheck %s --check-prefix=LEGALIZE
// RUN: litert-opt %s -tfl-reduce-while | FileCheck %s --check-prefix=REDUCE
// RUN: litert-opt %s -tfl-while-loop-outline -tfl-while-loop-outline | FileCheck %s --check-prefix=OUTLINE

!f = tensor<f32>

// LEGALIZE-LABEL: @functional
// LEGALIZE: "tfl.while"(%arg0)
// LEGALIZE: call @test
// LEGALIZE: call @step
func.func @functional(%x: !f) -> !f {
  %0 = "tf.While"(%x) {cond = @test, body = @step, is_stateless = true} : (!f) -> !f
  return %0 : !f
}
func.func private @test(!f) -> tensor<i1>
func.func private @step(!f) -> !f

// The second value feeds the first, and the third only itself.
// REDUCE-LABEL: @regions
// REDUCE: "tfl.while"(%arg0, %arg0)
// REDUCE-NOT: tfl.mul
// OUTLINE-LABEL: @regions
// OUTLINE: "tfl.while"(%arg0, %arg0, %arg0, %arg1)
// OUTLINE: call @loop_cond(
// OUTLINE: call @loop_body(
func.func @regions(%x: !f, %limit: !f) -> !f {
  %0:3 = "tfl.while"(%x, %x, %x) ({
  ^bb0(%a: !f, %b: !f, %c: !f):
    %1 = "tfl.less"(%a, %limit) : (!f, !f) -> tensor<i1>
    "tfl.yield"(%1) : (tensor<i1>) -> ()
  }, {
  ^bb0(%a: !f, %b: !f, %c: !f):
    %1 = tfl.add %a, %b {fused_activation_function = "NONE"} : !f
    %2 = tfl.mul %c, %c {fused_activation_function = "NONE"} : !f
    "tfl.yield"(%1, %a, %2) : (!f, !f, !f) -> ()
  }) : (!f, !f, !f) -> (!f, !f, !f) loc("loop")
  return %0#0 : !f
}
