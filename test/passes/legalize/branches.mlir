// RUN: litert-opt %s -tfl-optimize-functional-ops | FileCheck %s --check-prefix=INLINE
// RUN: litert-opt %s -tfl-if-outline | FileCheck %s --check-prefix=OUTLINE
// RUN: litert-opt %s -tfl-trim-funcs-tf=trim-funcs-allowlist=certain | FileCheck %s --check-prefix=TRIM

!f = tensor<f32>

// INLINE-LABEL: @certain
// INLINE: "tf.Neg"(%arg0)
// INLINE-NEXT: "tf.If"(%arg1
// TRIM: func @main
// TRIM: func private @negate
// TRIM: func private @forever
// TRIM-NOT: func
func.func @certain(%x: !f, %open: tensor<i1>) -> !f {
  %true = arith.constant dense<true> : tensor<i1>
  %0 = "tf.If"(%true, %x) {then_branch = @negate, else_branch = @forever, is_stateless = true} : (tensor<i1>, !f) -> !f
  %1 = "tf.If"(%open, %0) {then_branch = @negate, else_branch = @forever, is_stateless = true} : (tensor<i1>, !f) -> !f
  return %1 : !f
}

func.func private @negate(%x: !f) -> !f {
  %0 = "tf.Neg"(%x) : (!f) -> !f
  return %0 : !f
}

// INLINE-LABEL: func private @forever
// INLINE: "tf.If"
func.func private @forever(%x: !f) -> !f {
  %false = arith.constant dense<false> : tensor<i1>
  %0 = "tf.If"(%false, %x) {then_branch = @negate, else_branch = @forever, is_stateless = true} : (tensor<i1>, !f) -> !f
  return %0 : !f
}

// OUTLINE-LABEL: @regions
// OUTLINE: call @pick_then(%arg1, %arg2)
// OUTLINE: call @pick_else(%arg1, %arg2)
func.func @regions(%flag: tensor<i1>, %x: !f, %y: !f) -> !f {
  %0 = "tfl.if"(%flag) ({
    "tfl.yield"(%x) : (!f) -> ()
  }, {
    "tfl.yield"(%y) : (!f) -> ()
  }) : (tensor<i1>) -> !f loc("pick")
  return %0 : !f
}
