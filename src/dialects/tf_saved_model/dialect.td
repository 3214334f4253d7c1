// The `tf_saved_model` dialect: the variables, assets and initializers of a SavedModel.
include "mlir/IR/OpBase.td"
include "mlir/IR/SymbolInterfaces.td"

def TfSavedModel_Dialect : Dialect {
  let name = "tf_saved_model";
  let cppNamespace = "::skerry::tf_saved_model";
  let summary = "What a model exports, and the state that its signatures share";
  let dependentDialects = ["::skerry::tf_type::TfTypeDialect"];
  let hasOperationAttrVerify = 1;
  let hasRegionArgAttrVerify = 1;
  let hasRegionResultAttrVerify = 1;
}

def GlobalTensorOp : Op<TfSavedModel_Dialect, "global_tensor"> {
  let summary = "A variable with its first value. Functions receive it as a bound input";
  let arguments = (ins StrAttr:$sym_name, OptionalAttr<ElementsAttr>:$value, TypeAttr:$type,
                       UnitAttr:$is_mutable);
  let hasVerifier = 1;
}

def AssetOp : Op<TfSavedModel_Dialect, "asset", [Symbol]> {
  let summary = "A file that comes with the model. Functions receive its path as a bound input";
  let arguments = (ins StrAttr:$sym_name, StrAttr:$filename);
}

def SessionInitializerOp : Op<TfSavedModel_Dialect, "session_initializer"> {
  let summary = "The functions that run once, when the model is loaded";
  let arguments = (ins SymbolRefArrayAttr:$initializers);
  let hasVerifier = 1;
}
