// The drop-in tools' passes on devices, datasets, optionals and printing.
include "mlir/Pass/PassBase.td"

def EmbedWeights : Pass<"tf-embed-weights", "ModuleOp"> {
  let summary = "Copy large constants into the IR, so that they can be printed";
}

def AssignDefaultDevice : Pass<"tf-simple-device-assignment", "FuncOp"> {
  let summary = "Place the ops that have no device on a given one";
  let options = [
    Option<"device", "default-device", "std::string", "\"cpu\"",
           "The device">];
}

def AssignFunctionDevice : Pass<"tf-device-assignment-by-func-attr", "FuncOp"> {
  let summary = "Place the ops that have no device on that of their function";
}

def AssignConstantDevices : Pass<"constant-op-device-assignment", "ModuleOp"> {
  let summary = "Copy each constant that has no device to the devices of its users";
}

def InferResourceDevices : Pass<"tf-resource-device-inference", "ModuleOp"> {
  let summary = "Note the device of a resource on the arguments and copies that carry it";
}

def SelectDeviceIndex : Pass<"tf-device-index-selector", "FuncOp"> {
  let summary = "Make a Case that chooses by device take its default branch";
  let dependentDialects = ["arith::ArithDialect"];
}

def NameAnonymousIterators : Pass<"tf-name-anonymous-iterators", "ModuleOp"> {
  let summary = "Turn anonymous iterators into named ones";
}

def DecomposeReduceDataset : Pass<"tf-decompose-reduce-dataset", "FuncOp"> {
  let summary = "Turn a ReduceDataset that is to be compiled into a loop over an iterator";
}

def DecomposeOptionals : Pass<"tf-decompose-optionals", "ModuleOp"> {
  let summary = "Replace optionals of one tensor by that tensor, where nothing tests them";
}

def MaterializePassthrough : Pass<"tf-materialize-passthrough-op", "FuncOp"> {
  let summary = "Replace MlirPassthroughOp by the IR that it holds";
}

def Print : Pass<"tf-print", "ModuleOp"> {
  let summary = "Print the module to standard error";
}

def TensorDeviceCopy : Pass<"tf-tensor-device-copy", "FuncOp"> {
  let summary = "Remove identities that copy a tensor to the device that it is on";
  let dependentDialects = ["tf::TfDialect"];
}
