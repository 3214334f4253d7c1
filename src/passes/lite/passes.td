include "mlir/Pass/PassBase.td"

def Optimize : Pass<"tfl-optimize", "FuncOp"> {
  let summary = "Fuse scales, biases, activations and paddings, and cancel changes of layout";
}
