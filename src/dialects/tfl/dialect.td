// The types and attributes of the `tfl` dialect. Its ops are the tables in ops/.
include "mlir/IR/AttrTypeBase.td"

def Tfl_Dialect : Dialect {
  let name = "tfl";
  let cppNamespace = "::skerry::tfl";
  let summary = "TensorFlow Lite's operators";
  let dependentDialects = ["::mlir::arith::ArithDialect", "::skerry::tf_type::TfTypeDialect"];
  let useDefaultAttributePrinterParser = 1;
  let hasConstantMaterializer = 1;
}

def MirrorPadAttr : AttrDef<Tfl_Dialect, "MirrorPad"> {
  let summary = "`REFLECT` or `SYMMETRIC`";
  let mnemonic = "mirror_pad_attr";
  let parameters = (ins StringRefParameter<>:$mode);
  let hasCustomAssemblyFormat = 1;
}
