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

def FoldConstants : Pass<"tf-fold-constants", "FuncOp"> {
  let summary = "Infer shapes, fold what is constant, and remove ops that change nothing";
}

def InferInputShapes : Pass<"tf-infer-input-shapes", "FuncOp"> {
  let summary = "Give the inputs of unknown rank the shapes that their users tell";
}

def CheckRestored : Pass<"tf-saved-model-check-restored", "ModuleOp"> {
  let summary = "Report the variables and tables that are in use although their state was not read";
}

def EmbedWeights : Pass<"tf-embed-weights", "ModuleOp"> {
  let summary = "Copy large constants into the IR, so that they can be printed";
}

def FreezeVariables : Pass<"tf-freeze-variables", "ModuleOp"> {
  let summary = "Replace variables that only their restore op writes by the values of their global tensors";
}

def ReadonlyReferencesToResources : Pass<"tf-readonly-references-to-resources", "FuncOp"> {
  let summary = "Turn TF1's variables into handles, and fail if one is not just read";
}

def DeduplicateBoundInputs : Pass<"tf-saved-model-dedup-bound-input-binding-pass", "ModuleOp"> {
  let summary = "Merge the arguments of a function that are bound to the same thing";
}

def SinkAssets : Pass<"tf-saved-model-asset-sinking", "ModuleOp"> {
  let summary = "Replace assets by constants with their paths";
  let dependentDialects = ["tf::TfDialect"];
  let options = [
    Option<"folder", "saved-model-dir", "std::string", "",
           "The folder of the SavedModel">];
}

def FreezeAssets : Pass<"tf-saved-model-freeze-assets", "ModuleOp"> {
  let summary = "Replace the assets that only fill tables by constants with their paths";
  let dependentDialects = ["tf::TfDialect"];
  let options = [
    Option<"folder", "saved-model-dir", "std::string", "",
           "The folder of the SavedModel">];
}

def LocalizeVarHandles : Pass<"tf-localize-var-handles", "ModuleOp"> {
  let summary = "Give each op on a named variable or iterator a handle of its own";
}

def InitializeVariables : Pass<"tf-saved-model-initialize-variables", "ModuleOp"> {
  let summary = "Replace the global tensors that handles name by assignments in the initializer";
  let dependentDialects = ["arith::ArithDialect"];
}

def MarkInitializedVariables : Pass<"tf-saved-model-mark-initialized-variables", "ModuleOp"> {
  let summary = "Note on each handle whether its global tensor has a value";
}

def RemoveVariablesInInitializer : Pass<"tf-saved-model-remove-vars-in-session-initializer", "ModuleOp"> {
  let summary = "Remove variables, and all that depends on them, from the initializers";
}

def InitializerToFunction : Pass<"tf-saved-model-convert-session-initializer-to-function", "ModuleOp"> {
  let summary = "Replace the list of initializers by an exported function that calls them";
}

def AddFunctionsForExportedNames : Pass<"tf-saved-model-add-functions-for-exported-names", "ModuleOp"> {
  let summary = "Give each exported name a function of that name";
}

def StripSavedModelMetadata : Pass<"tf-strip-saved-module-metadata", "ModuleOp"> {
  let summary = "Remove the attributes of tf_saved_model";
}

def StripTfAttributes : Pass<"tf-strip-tf-attributes", "ModuleOp"> {
  let summary = "Remove the attributes whose name or value is TensorFlow's";
}

def ImportVocabularies : Pass<"tf-init-text-file-to-import", "FuncOp"> {
  let summary = "Fill the tables that map a file's lines to their numbers from constants";
  let options = [
    Option<"folder", "tf-saved-model-dir", "std::string", "",
           "The folder of the SavedModel">];
}

def LowerGlobalsToMlProgram : Pass<"tf-saved-model-lower-globals-to-mlprogram", "ModuleOp"> {
  let summary = "Replace global tensors and their bound inputs by ml_program globals";
  let dependentDialects = ["ml_program::MLProgramDialect"];
}

def LowerVariableOpsToMlProgram : Pass<"tf-saved-model-lower-variable-ops-to-mlprogram", "ModuleOp"> {
  let summary = "Turn the reads and writes of known variables into ml_program loads and stores";
  let dependentDialects = ["ml_program::MLProgramDialect"];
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

def ShapeInference : Pass<"tf-shape-inference", "ModuleOp"> {
  let summary = "Refine the types of all values, across calls, and report shapes that do not fit";
  let dependentDialects = ["tf::TfDialect"];
  let options = [
    Option<"inputShapes", "input-arg-shapes", "std::string", "",
           "Shapes for the arguments of @main, such as 1,224:8; ? is an open size">];
}

def PromoteResourcesToArgs : Pass<"tf-promote-resources-to-args", "ModuleOp"> {
  let summary = "Turn the reads of an entry point's variables into arguments, and the writes into results";
  let options = [
    ListOption<"functions", "functions", "std::string",
           "The entry points; @main by default">];
}

def PromoteVarHandlesToArgs : Pass<"tf-promote-var-handles-to-args", "ModuleOp"> {
  let summary = "Turn the handles of variables into arguments";
}

def DecomposeStacks : Pass<"tf-stack-ops-decomposition", "ModuleOp"> {
  let summary = "Turn stacks into local variables of a fixed size, for XLA";
}

def DecomposeTensorArrays : Pass<"tf-tensor-array-ops-decomposition", "ModuleOp"> {
  let summary = "Turn TensorArrays into local variables of a fixed size, for XLA";
  let dependentDialects = ["tensor::TensorDialect"];
}

def DecomposeTensorLists : Pass<"tf-tensor-list-ops-decomposition", "ModuleOp"> {
  let summary = "Turn TensorLists into tensors of a fixed size, for XLA";
}

def ReplicateListSources : Pass<"tf-replicate-tensor-list-init-ops", "FuncOp"> {
  let summary = "Give each use of a new TensorList a list of its own, which can have its own shape";
}

def InlineInitializers : Pass<"tf-saved-model-inline-initializers", "ModuleOp"> {
  let summary = "Make each signature fill its tables and variables itself, so that it needs no init op";
}

def UngroupConvolutions : Pass<"tf-ungroup-convolutions", "FuncOp"> {
  let summary = "Replace grouped convolutions by depthwise ones, or by one for each group";
}

def NoteCompiledCalls : Pass<"tf-note-compiled-calls", "ModuleOp"> {
  let summary = "Note on the module that XLA compiles some of its calls, before they are inlined";
}

def RestoreCompiledCalls : Pass<"tf-restore-compiled-calls", "ModuleOp"> {
  let summary = "In a module with that note, put each op that needs XLA on a CPU into a compiled call";
}

def NameAnonymousVariables : Pass<"tf-name-anonymous-variables", "ModuleOp"> {
  let summary = "Give each anonymous variable a name of its own, and let it live on";
}
