// The part of XLA's `mhlo` dialect that the bridge needs: bounds for dynamic dimensions.
include "mlir/IR/AttrTypeBase.td"

def Mhlo_Dialect : Dialect {
  let name = "mhlo";
  let cppNamespace = "::skerry::mhlo";
  let summary = "The one attribute of XLA's dialect that the bridge needs";
  let useDefaultAttributePrinterParser = 1;
}

def TypeExtensionsAttr : AttrDef<Mhlo_Dialect, "TypeExtensions"> {
  let summary = "upper bounds for a tensor type's dynamic dimensions: `<bounds = [8, ?]>`";
  let mnemonic = "type_extensions";
  let parameters = (ins ArrayRefParameter<"int64_t">:$bounds);
  let hasCustomAssemblyFormat = 1;
}
