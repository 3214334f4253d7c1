// RUN: tf-opt %s -split-input-file -verify-diagnostics

module attributes {tf_saved_model.semantics} {
  "tf_saved_model.global_tensor"() {sym_name = "v", type = tensor<2xf32>, value = dense<1.0> : tensor<2xf32>} : () -> ()
  // expected-error @+1 {{a bound input has the type}}
  func.func @f(%v: tensor<2xf32> {tf_saved_model.bound_input = @v}) attributes {tf_saved_model.exported_names = ["f"]} {
    return
  }
}

// -----

module attributes {tf_saved_model.semantics} {
  // expected-error @+1 {{needs an index path or a bound input}}
  func.func @f(%x: tensor<f32>) attributes {tf_saved_model.exported_names = ["f"]} {
    return
  }
}
