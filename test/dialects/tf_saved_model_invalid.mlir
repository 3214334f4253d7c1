// RUN: tf-opt %s -split-input-file -verify-diagnostics

module attributes {tf_saved_model.semantics} {
  func.func private @helper() {
    return
  }
  // expected-note @+1 {{this is the function}}
  func.func @first() attributes {tf_saved_model.exported_names = ["first"]} {
    return
  }
  func.func @second() attributes {tf_saved_model.exported_names = ["second"]} {
    call @helper() : () -> ()
    // expected-error @+1 {{refers to an exported function}}
    call @first() : () -> ()
    return
  }
}

// -----

module attributes {tf_saved_model.semantics} {
  "tf_saved_model.asset"() {sym_name = "words", filename = "words.txt"} : () -> ()
  func.func @path(%path: tensor<!tf_type.string> {tf_saved_model.bound_input = @words})
      attributes {tf_saved_model.exported_names = ["path"]} {
    return
  }
  // expected-error @+1 {{a bound input has the type}}
  func.func @number(%path: tensor<i32> {tf_saved_model.bound_input = @words})
      attributes {tf_saved_model.exported_names = ["number"]} {
    return
  }
}

// -----

module attributes {tf_saved_model.semantics} {
  func.func private @restore() attributes {tf_saved_model.initializer_type = "restore_op"} {
    return
  }
  func.func private @fill_tables() attributes {tf_saved_model.initializer_type = "init_op"} {
    return
  }
  // expected-error @+1 {{at most one function that restores it}}
  func.func private @again() attributes {tf_saved_model.initializer_type = "restore_op"} {
    return
  }
}
