// The passes that choose between the data formats NHWC and NCHW.
include "mlir/Pass/PassBase.td"

def LayoutAssignment : Pass<"tf-layout-assignment", "FuncOp"> {
  let summary = "Give each op on images the data format that suits its device, between transposes";
  let options = [
    Option<"forcedFormat", "force-data-format", "std::string", "",
           "NHWC or NCHW, for all ops whatever the devices">];
}

def MoveTransposes : Pass<"tf-move-transposes", "FuncOp"> {
  let summary = "Move transposes across ops that ignore the layout, and cancel those that meet";
  let options = [
    Option<"direction", "direction", "std::string", "\"begin\"",
           "Toward the `begin` or the `end` of the function">,
    Option<"foldsIntoOps", "fold-transpose-in-ops", "bool", "true",
           "Toward the end, also cross ops whose axes or data format must change">];
}
