// RUN: tf-opt %s -tf-saved-model-initialize-variables | FileCheck %s -check-prefix=INIT
// RUN: tf-opt %s -tf-saved-model-mark-initialized-variables | FileCheck %s -check-prefix=MARK
// RUN: tf-opt %s -tf-saved-model-remove-vars-in-session-initializer | FileCheck %s -check-prefix=REMOVE
// RUN: tf-opt %s -tf-saved-model-convert-session-initializer-to-function | FileCheck %s -check-prefix=CALL

!handle = tensor<!tf_type.resource<tensor<f32>>>

module attributes {tf_saved_model.semantics, tf_saved_model.under_construction} {
  // INIT: initializers = [@SessionInitializerFunction, @start]
  // INIT-NOT: sym_name = "set"
  // CALL-NOT: initializers
  "tf_saved_model.session_initializer"() {initializers = [@start]} : () -> ()
  "tf_saved_model.global_tensor"() {is_mutable, sym_name = "set", type = tensor<f32>, value = dense<3.0> : tensor<f32>} : () -> ()
  "tf_saved_model.global_tensor"() {is_mutable, sym_name = "unset", type = tensor<f32>} : () -> ()

  // MARK: "set"}> {_is_initialized = true}
  // MARK: "unset"}> {_is_initialized = false}
  // REMOVE: @start()
  // REMOVE-NEXT: tf.Unrelated
  // REMOVE-NEXT: return
  func.func @start() attributes {tf_saved_model.exported_names = ["start"], tf_saved_model.initializer_type = "init_op"} {
    %set = "tf.VarHandleOp"() {shared_name = "set"} : () -> !handle
    %unset = "tf.VarHandleOp"() {shared_name = "unset"} : () -> !handle
    %0 = "tf.ReadVariableOp"(%set) : (!handle) -> tensor<f32>
    "tf.AssignVariableOp"(%unset, %0) : (!handle, tensor<f32>) -> ()
    "tf.Unrelated"() : () -> ()
    return
  }

  // INIT: func.func @SessionInitializerFunction()
  // INIT-NEXT: shared_name = "set"
  // INIT-NEXT: dense<3.0
  // INIT-NEXT: tf.AssignVariableOp
  // INIT-NEXT: return
  // CALL: func.func @session_initializer()
  // CALL-NEXT: call @start()
}
