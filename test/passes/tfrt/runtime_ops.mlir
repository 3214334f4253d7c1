// RUN: tf-tfrt-opt %s -tfrt-convert-ref-variables -optimize-tf-for-tfrt -tfrt-xla-rewrite -tfrt-deduplicate-if-result -tfrt-fuse-tpu-compile-and-execute-ops | FileCheck %s

// CHECK-LABEL: @reference
// CHECK: "tf.ReadVariableOp"
func.func @reference() -> tensor<f32> {
  %0 = "tf.VariableV2"() {shape = #tf_type.shape<>, shared_name = "v"} : () -> tensor<!tf_type.f32ref>
  %1 = "tf.Identity"(%0) : (tensor<!tf_type.f32ref>) -> tensor<f32>
  return %1 : tensor<f32>
}

// CHECK-LABEL: @draws
// CHECK-NEXT: "tf.Multinomial"(%arg0, %arg1) <{seed = 7
// CHECK-COUNT-2: "tf.Multinomial"(%arg0, %arg1) :
func.func @draws(%logits: tensor<*xf32>, %n: tensor<i32>) {
  %0 = "tf.Multinomial"(%logits, %n) {seed = 7} : (tensor<*xf32>, tensor<i32>) -> tensor<*xi64>
  %1 = "tf.Multinomial"(%logits, %n) {seed = 7} : (tensor<*xf32>, tensor<i32>) -> tensor<*xi64>
  %2 = "tf.Multinomial"(%logits, %n) : (tensor<*xf32>, tensor<i32>) -> tensor<*xi64>
  %3 = "tf.Multinomial"(%logits, %n) : (tensor<*xf32>, tensor<i32>) -> tensor<*xi64>
  return
}

func.func private @twice(%v: tensor<f32>) -> (tensor<f32>, tensor<f32>) {
  return %v, %v : tensor<f32>, tensor<f32>
}

// CHECK-LABEL: @calls
// CHECK-NEXT: %[[ONE:.*]] = "tf.If"
// CHECK-NEXT: "tf.XlaLaunchV2"(%[[ONE]])
// CHECK-NEXT: "tf.PartitionedCall"(%[[ONE]])
func.func @calls(%which: tensor<i1>, %v: tensor<f32>) {
  %0:2 = "tf.If"(%which, %v) {then_branch = @twice, else_branch = @twice, is_stateless = true} : (tensor<i1>, tensor<f32>) -> (tensor<f32>, tensor<f32>)
  %1:2 = "tf.PartitionedCall"(%0#0) {f = @twice, _XlaMustCompile = true, device = "/device:CPU:0"} : (tensor<f32>) -> (tensor<f32>, tensor<f32>)
  %2:2 = "tf.PartitionedCall"(%0#1) {f = @twice, device = "/device:CPU:0"} : (tensor<f32>) -> (tensor<f32>, tensor<f32>)
  return
}

// CHECK-LABEL: @program
// CHECK-NEXT: %{{.*}}, %[[FUSED:.*]] = "tf.TPUCompileMlirAndExecute"(%arg0)
// CHECK-NEXT: return %[[FUSED]]
func.func @program(%v: tensor<f32>) -> tensor<f32> {
  %status, %key = "tf._TPUCompileMlir"() {metadata = ""} : () -> (tensor<!tf_type.string>, tensor<3x!tf_type.string>)
  "tf.TPUCompileSucceededAssert"(%status) : (tensor<!tf_type.string>) -> ()
  %0 = "tf.TPUExecute"(%v, %key) : (tensor<f32>, tensor<3x!tf_type.string>) -> tensor<f32>
  return %0 : tensor<f32>
}
