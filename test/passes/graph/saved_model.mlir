// RUN: tf-opt %s -tf-saved-model-dedup-bound-input-binding-pass | FileCheck %s -check-prefix=DEDUP
// RUN: tf-opt %s -tf-saved-model-asset-sinking=saved-model-dir=model | FileCheck %s -check-prefix=SINK
// RUN: tf-opt %s -tf-saved-model-freeze-assets | FileCheck %s -check-prefix=FREEZE
// RUN: tf-opt %s -tf-localize-var-handles | FileCheck %s -check-prefix=LOCAL
// RUN: tf-opt %s -tf-saved-model-add-functions-for-exported-names | FileCheck %s -check-prefix=NAMES
// RUN: tf-opt %s -tf-strip-saved-module-metadata -tf-strip-tf-attributes | FileCheck %s -check-prefix=STRIP
// RUN: tf-opt %s -tf-saved-model-lower-globals-to-mlprogram | FileCheck %s -check-prefix=GLOBALS
// RUN: tf-opt %s -tf-saved-model-lower-variable-ops-to-mlprogram | FileCheck %s -check-prefix=OPS
// RUN: tf-opt %s -tf-print -o /dev/null 2>&1 | FileCheck %s -check-prefix=PRINT

!handle = tensor<!tf_type.resource<tensor<f32>>>
!path = tensor<!tf_type.string>

// STRIP: module {
// PRINT: module attributes
module attributes {tf_saved_model.semantics, tf_saved_model.under_construction, tf.note = 1} {
  // GLOBALS: ml_program.global private mutable @count(dense<0.0
  // OPS: ml_program.global private mutable @vars.count(dense<0.0
  "tf_saved_model.global_tensor"() {is_mutable, sym_name = "count", type = tensor<f32>, value = dense<0.0> : tensor<f32>} : () -> ()
  // SINK-NOT: tf_saved_model.asset
  "tf_saved_model.asset"() {sym_name = "words", filename = "assets/words.txt"} : () -> ()

  // DEDUP: @copy(%arg0: {{[^%]*}}) attributes
  // DEDUP: "tf.AssignVariableOp"(%arg0,
  // LOCAL: %[[HANDLE:.*]] = "tf.VarHandleOp"() <{container = "", shared_name = "count"}>
  // LOCAL-NEXT: "tf.ReadVariableOp"(%[[HANDLE]])
  // NAMES: func.func @copy(
  // NAMES-NEXT: call @copy_internal
  // NAMES: func.func @again(
  // NAMES: func.func private @copy_internal
  // STRIP: @copy(%arg0: {{[^{]*}}) {
  // STRIP-NEXT: {kept}
  // GLOBALS: @copy()
  // GLOBALS-NEXT: %[[VALUE:.*]] = ml_program.global_load @count
  // GLOBALS-NEXT: ml_program.global_store @count = %[[VALUE]]
  // OPS: ml_program.global_load @vars.count
  func.func @copy(%from: !handle {tf_saved_model.bound_input = @count}, %to: !handle {tf_saved_model.bound_input = @count})
      attributes {tf_saved_model.exported_names = ["copy", "again"]} {
    %0 = "tf.ReadVariableOp"(%from) {kept} : (!handle) -> tensor<f32>
    "tf.AssignVariableOp"(%to, %0) : (!handle, tensor<f32>) -> ()
    return
  }

  // SINK: @fill()
  // SINK-NEXT: dense<"model/assets/words.txt">
  // FREEZE: @fill()
  // FREEZE-NEXT: dense<"assets/words.txt">
  // NAMES-NOT: @fill_internal
  func.func @fill(%file: !path {tf_saved_model.bound_input = @words}) attributes {tf_saved_model.exported_names = ["fill"]} {
    %0 = "tf.HashTableV2"() {key_dtype = !tf_type.string, value_dtype = i64} : () -> tensor<!tf_type.resource>
    "tf.InitializeTableFromTextFileV2"(%0, %file) {key_index = -2, value_index = -1} : (tensor<!tf_type.resource>, !path) -> ()
    return
  }

  // FREEZE: @path(%arg0
  func.func @path(%file: !path {tf_saved_model.bound_input = @words}) -> (!path {tf_saved_model.index_path = []})
      attributes {tf_saved_model.exported_names = ["path"]} {
    return %file : !path
  }
}
