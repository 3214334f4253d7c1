// RUN: tf-opt %s -split-input-file -tf-embedding-sequencing | FileCheck %s -check-prefixes=SEQUENCE,FEEDBACK
// RUN: tf-opt %s -split-input-file -tf-embedding-pipelining | FileCheck %s -check-prefixes=PIPELINE,FEEDBACK

// PIPELINE-LABEL: @train
// PIPELINE: tf.Assert
// PIPELINE: %[[HOST0:[0-9]+]] = {{.*}}(%arg0) {{.*}} f = @non_tpu}
// PIPELINE: %[[ROWS0:[0-9]+]] = {{.*}}(%arg0) {{.*}} f = @start_step_0}
// PIPELINE: tf.Assert
// PIPELINE: (%[[HOST0]]) {{.*}} f = @non_tpu_
// PIPELINE: (%[[HOST0]], %[[ROWS0]], %arg1) {{.*}} f = @start_step_1}
// PIPELINE: body = @new_while_body
// PIPELINE: f = @finish_step_nm2}
// PIPELINE: %[[LAST:[0-9]+]]:2 = {{.*}} f = @finish_step_nm1}
// PIPELINE: return %[[LAST]]#1
func.func @train(%step: tensor<i32>, %loss: tensor<f32>) -> tensor<f32> {
  %0:2 = "tf.While"(%step, %loss) {cond = @more, body = @body, is_stateless = false} : (tensor<i32>, tensor<f32>) -> (tensor<i32>, tensor<f32>)
  return %0#1 : tensor<f32>
}

func.func private @more(%step: tensor<i32>, %loss: tensor<f32>) -> tensor<i32> {
  return %step : tensor<i32>
}

// SEQUENCE-LABEL: private @body
// SEQUENCE-NEXT: %[[NEXT:[0-9]+]] = {{.*}} f = @_func_non_tpu}
// SEQUENCE-NEXT: %[[ROWS:[0-9]+]] = {{.*}} f = @_func_sc_forward}
// SEQUENCE-NEXT: %[[DENSE:[0-9]+]]:2 = {{.*}}(%[[ROWS]], %arg1) {{.*}} f = @_func_core_tpu}
// SEQUENCE-NEXT: (%[[DENSE]]#0) {{.*}} f = @_func_sc_backward}
// SEQUENCE-NEXT: return %[[NEXT]], %[[DENSE]]#1
// SEQUENCE-LABEL: private @_func_sc_forward
// SEQUENCE-NEXT: "tf.TPUReplicateMetadata"{{.*}}_replication_info = [[CLUSTER:"[^"]*"]]
// SEQUENCE-NEXT: "tf.Lookup"{{.*}}_replication_info = [[CLUSTER]]
// SEQUENCE-NEXT: tf.TPUReplicatedOutput
func.func private @body(%step: tensor<i32>, %loss: tensor<f32>) -> (tensor<i32>, tensor<f32>) {
  "tf.TPUReplicateMetadata"() {num_replicas = 1, _replication_info = "c"} : () -> ()
  %rows = "tf.Lookup"(%step) {_replication_info = "c", _embedding_pipelining = "forward"} : (tensor<i32>) -> tensor<f32>
  %sum = "tf.AddV2"(%rows, %loss) {_replication_info = "c"} : (tensor<f32>, tensor<f32>) -> tensor<f32>
  "tf.Update"(%sum) {_replication_info = "c", _embedding_pipelining = "backward"} : (tensor<f32>) -> ()
  %total = "tf.TPUReplicatedOutput"(%sum) : (tensor<f32>) -> tensor<f32>
  %next = "tf.Neg"(%step) : (tensor<i32>) -> tensor<i32>
  return %next, %total : tensor<i32>, tensor<f32>
}

// -----

// The condition needs the dense result of the step before, so steps cannot overlap.
// FEEDBACK-LABEL: @until_converged
// FEEDBACK-NEXT: body = @body
// FEEDBACK: f = @_func_core_tpu}
func.func @until_converged(%loss: tensor<f32>) {
  %0 = "tf.While"(%loss) {cond = @more, body = @body, is_stateless = false} : (tensor<f32>) -> tensor<f32>
  return
}

func.func private @more(%loss: tensor<f32>) -> tensor<f32> {
  return %loss : tensor<f32>
}

func.func private @body(%loss: tensor<f32>) -> tensor<f32> {
  "tf.TPUReplicateMetadata"() {num_replicas = 1, _replication_info = "c"} : () -> ()
  %rows = "tf.Lookup"() {_replication_info = "c", _embedding_pipelining = "forward"} : () -> tensor<f32>
  %0 = "tf.Neg"(%rows) {_replication_info = "c"} : (tensor<f32>) -> tensor<f32>
  %1 = "tf.TPUReplicatedOutput"(%0) : (tensor<f32>) -> tensor<f32>
  return %1 : tensor<f32>
}
