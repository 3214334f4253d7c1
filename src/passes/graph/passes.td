include "mlir/Pass/PassBase.td"

def StripNoinline : Pass<"tf-strip-noinline-attribute", "ModuleOp"> {
  let summary = "Allow every function to be inlined";
}

def TensorArraysToLists : Pass<"tf-tensor-arrays-to-lists", "FuncOp"> {
  let summary = "Turn TF1's TensorArrays into TensorLists";
}

def StacksToLists : Pass<"tf-stacks-to-lists", "FuncOp"> {
  let summary = "Turn TF1's stacks into TensorLists";
}

def ReferencesToResources : Pass<"tf-references-to-resources", "FuncOp"> {
  let summary = "Turn TF1's variables into handles, with explicit reads and writes";
}

def SimplifyInitializer : Pass<"tf-simplify-initializer", "ModuleOp"> {
  let summary = "Fill tables from constants instead of files, and drop state that nothing reads";
  let options = [Option<"folder", "saved-model-dir", "std::string", "",
                        "The SavedModel whose assets the tables may read">];
}

def LiftVariables : Pass<"tf-saved-model-lift-variables", "ModuleOp"> {
  let summary = "Replace variables' handles by arguments that are bound to their global tensors";
}

def OptimizeGlobalTensors : Pass<"tf-saved-model-optimize-global-tensors", "ModuleOp"> {
  let summary = "Mark global tensors that nothing writes as immutable, and remove unused ones";
}

def FreezeGlobalTensors : Pass<"tf-saved-model-freeze-global-tensors", "ModuleOp"> {
  let summary = "Replace reads of immutable global tensors by constants";
  let options = [Option<"allowMutable", "allow-mutable-tensors", "bool", "false",
                        "Leave mutable tensors alone instead of failing">];
}

def ShapeInference : Pass<"tf-shape-inference", "FuncOp"> {
  let summary = "Refine the types of all values, and report shapes that do not fit";
}

def FoldConstants : Pass<"tf-fold-constants", "FuncOp"> {
  let summary = "Infer shapes, fold what is constant, and remove ops that change nothing";
}

def EmbedWeights : Pass<"tf-embed-weights", "ModuleOp"> {
  let summary = "Copy large constants into the IR, so that they can be printed";
}
