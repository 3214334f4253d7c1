// RUN: tf-opt %s -tf-merge-control-flow | FileCheck %s

!f = tensor<4xf32>
!var = tensor<!tf_type.resource<tensor<4xf32>>>

// The third cannot join, as it needs what is computed from the second.
// CHECK: "tf.IfRegion"
// CHECK-NEXT: %[[NEG:.*]] = "tf.Neg"
// CHECK-NEXT: "tf.Sin"(%[[NEG]])
// CHECK: "tf.Cos"(%arg1)
// CHECK: "tf.Exp"
// CHECK-NEXT: "tf.IfRegion"
func.func @main(%p: tensor<i1>, %x: !f) -> !f {
  %0 = "tf_device.cluster"() ({
    %1 = "tf.IfRegion"(%p) ({
      %a = "tf.Neg"(%x) : (!f) -> !f
      "tf.Yield"(%a) : (!f) -> ()
    }, {
      "tf.Yield"(%x) : (!f) -> ()
    }) {is_stateless = true} : (tensor<i1>) -> !f
    %2 = "tf.IfRegion"(%p) ({
      %a = "tf.Sin"(%1) : (!f) -> !f
      "tf.Yield"(%a) : (!f) -> ()
    }, {
      %a = "tf.Cos"(%1) : (!f) -> !f
      "tf.Yield"(%a) : (!f) -> ()
    }) {is_stateless = true} : (tensor<i1>) -> !f
    %3 = "tf.Exp"(%2) : (!f) -> !f
    %4 = "tf.IfRegion"(%p) ({
      "tf.Yield"(%3) : (!f) -> ()
    }, {
      "tf.Yield"(%x) : (!f) -> ()
    }) {is_stateless = true} : (tensor<i1>) -> !f
    tf_device.return %4 : !f
  }) : () -> !f
  return %0 : !f
}
