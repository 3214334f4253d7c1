// RUN: tf-opt %s -tf-device-decompose-resource-ops | FileCheck %s --check-prefixes=CHECK,ALL
// RUN: tf-opt %s -tf-device-decompose-resource-ops-in-cluster | FileCheck %s --check-prefixes=CHECK,CLUSTER

!variable = tensor<!tf_type.resource<tensor<2xf32>>>

func.func @main(%v: !variable, %by: tensor<2xf32>) {
  // ALL: "tf.Sub"
  // CLUSTER: "tf.AssignSubVariableOp"
  "tf.AssignSubVariableOp"(%v, %by) : (!variable, tensor<2xf32>) -> ()
  "tf_device.cluster"() ({
    func.call @called(%v, %by) : (!variable, tensor<2xf32>) -> ()
    tf_device.return
  }) : () -> ()
  return
}

// CHECK: func.func @called
func.func @called(%v: !variable, %by: tensor<2xf32>) {
  // CHECK-NEXT: %[[OLD:.*]] = "tf.ReadVariableOp"(%arg0)
  // CHECK-NEXT: %[[NEW:.*]] = "tf.AddV2"(%[[OLD]], %arg1)
  // CHECK-NEXT: "tf.AssignVariableOp"(%arg0, %[[NEW]])
  "tf.AssignAddVariableOp"(%v, %by) : (!variable, tensor<2xf32>) -> ()
  return
}
