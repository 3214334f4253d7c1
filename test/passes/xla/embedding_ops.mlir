// RUN: tf-opt %s -tf-tpu-update-embedding-enqueue-op-inputs -tf-rewrite-tpu-embedding-ops \
// RUN:   -tf-embedding-program-key | FileCheck %s

!text = tensor<!tf_type.string>

// CHECK-LABEL: @layers
// CHECK: dense<"train">
// CHECK: dense<"inference">
// CHECK: %[[DATA:.*]] = "tf.XlaRecvTPUEmbeddingDeduplicationData"
// CHECK-NEXT: %[[ROWS:.*]] = "tf.XlaRecvTPUEmbeddingActivations"(%[[DATA]])
// CHECK-NEXT: "tf.XlaRecvTPUEmbeddingActivations"(%[[DATA]])
// CHECK-NEXT: "tf.XlaSendTPUEmbeddingGradients"(%[[ROWS]], %[[DATA]])
func.func @layers(%ids: tensor<2xi32>, %weights: tensor<2xf32>, %mode: !text) {
  "tf.EnqueueTPUEmbeddingArbitraryTensorBatch"(%ids, %ids, %weights, %mode) {_tpu_embedding_layer = "trained"} : (tensor<2xi32>, tensor<2xi32>, tensor<2xf32>, !text) -> ()
  "tf.EnqueueTPUEmbeddingArbitraryTensorBatch"(%ids, %ids, %weights, %mode) {_tpu_embedding_layer = "fixed"} : (tensor<2xi32>, tensor<2xi32>, tensor<2xf32>, !text) -> ()
  %0 = "tf.RecvTPUEmbeddingActivations"() {config = "c", _tpu_embedding_layer = "trained"} : () -> tensor<2x4xf32>
  %1 = "tf.RecvTPUEmbeddingActivations"() {config = "c", _tpu_embedding_layer = "fixed"} : () -> tensor<2x4xf32>
  "tf.SendTPUEmbeddingGradients"(%0) {config = "c", _tpu_embedding_layer = "trained", operandSegmentSizes = array<i32: 1, 0>} : (tensor<2x4xf32>) -> ()
  return
}

// CHECK-LABEL: @key
// CHECK-NEXT: tf._TPUCompileMlir
// CHECK-NEXT: "tf.Prepare"(%program)
// CHECK-NEXT: "tf.Other"(%arg0)
func.func @key(%placeholder: tensor<3x!tf_type.string>) {
  "tf.Prepare"(%placeholder) {mini_batch_splits = ""} : (tensor<3x!tf_type.string>) -> ()
  "tf.Other"(%placeholder) : (tensor<3x!tf_type.string>) -> ()
  %0:2 = "tf._TPUCompileMlir"() {metadata = "", mlir_module = ""} : () -> (!text, tensor<3x!tf_type.string>)
  return
}
