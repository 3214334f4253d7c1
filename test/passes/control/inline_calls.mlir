// RUN: tf-opt %s -split-input-file -tf-inline-calls -verify-diagnostics

// The inliner leaves a direct recursion as it is.
func.func @direct() {
  call @direct() : () -> ()
  return
}

// -----

func.func @even() {
  call @odd() : () -> ()
  return
}

// expected-error @below {{calls itself by way of other functions}}
func.func private @odd() {
  call @even() : () -> ()
  return
}
