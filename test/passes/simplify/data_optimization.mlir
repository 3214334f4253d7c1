// RUN: tf-opt %s -tf-data-optimization | FileCheck %s

func.func private @step(tensor<f32>) -> tensor<f32>

// CHECK-LABEL: @fused
func.func @fused(%in: tensor<!tf_type.variant>, %size: tensor<i64>, %drop: tensor<i1>) -> (tensor<!tf_type.variant>, tensor<!tf_type.variant>) {
  // CHECK: tf.MapAndBatchDataset
  %0 = "tf.MapDataset"(%in) {f = @step, output_shapes = [#tf_type.shape<*>], output_types = [f32]} : (tensor<!tf_type.variant>) -> tensor<!tf_type.variant>
  %1 = "tf.BatchDatasetV2"(%0, %size, %drop) {output_shapes = [#tf_type.shape<*>], output_types = [f32]} : (tensor<!tf_type.variant>, tensor<i64>, tensor<i1>) -> tensor<!tf_type.variant>
  return %1, %in : tensor<!tf_type.variant>, tensor<!tf_type.variant>
}

// CHECK-LABEL: @second_user
func.func @second_user(%in: tensor<!tf_type.variant>, %size: tensor<i64>, %drop: tensor<i1>) -> (tensor<!tf_type.variant>, tensor<!tf_type.variant>) {
  // CHECK-NOT: tf.MapAndBatchDataset
  %0 = "tf.MapDataset"(%in) {f = @step, output_shapes = [#tf_type.shape<*>], output_types = [f32]} : (tensor<!tf_type.variant>) -> tensor<!tf_type.variant>
  %1 = "tf.BatchDatasetV2"(%0, %size, %drop) {output_shapes = [#tf_type.shape<*>], output_types = [f32]} : (tensor<!tf_type.variant>, tensor<i64>, tensor<i1>) -> tensor<!tf_type.variant>
  return %1, %0 : tensor<!tf_type.variant>, tensor<!tf_type.variant>
}
