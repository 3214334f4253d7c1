// RUN: tf-opt %s -tf-convert-to-legacy-compile-and-replicate-attributes | FileCheck %s


// CHECK: "tf.A"() {_tpu_replicate = "c"}
// CHECK: "tf.B"() {_xla_compile_device_type = "GPU"}
func.func @main() {
  "tf.A"() {_replication_info = "c", _xla_compile_device_type = "TPU"} : () -> ()
  "tf.B"() {_xla_compile_device_type = "GPU"} : () -> ()
  return
}
