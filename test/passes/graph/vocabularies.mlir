// RUN: rm -rf %t && mkdir -p %t/assets && printf 'red\ngreen\n' > %t/assets/colors.txt
// RUN: tf-opt %s -tf-init-text-file-to-import=tf-saved-model-dir=%t | FileCheck %s
// RUN: not tf-opt %s -tf-init-text-file-to-import 2>&1 | FileCheck %s -check-prefix=MISSING

// CHECK: dense<["red", "green"]>
// CHECK: dense<[0, 1]>
// CHECK: tf.LookupTableImportV2
// MISSING: error: {{.*}}elsewhere/colors.txt
func.func @fill() {
  %file = "tf.Const"() {value = dense<"elsewhere/colors.txt"> : tensor<!tf_type.string>} : () -> tensor<!tf_type.string>
  %0 = "tf.HashTableV2"() {key_dtype = !tf_type.string, value_dtype = i64} : () -> tensor<!tf_type.resource>
  "tf.InitializeTableFromTextFileV2"(%0, %file) {key_index = -2, value_index = -1} : (tensor<!tf_type.resource>, tensor<!tf_type.string>) -> ()
  return
}
