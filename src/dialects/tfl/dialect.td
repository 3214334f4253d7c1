// The types and attributes of the `tfl` dialect. Its ops are the tables in ops/.
include "mlir/IR/AttrTypeBase.td"

def Tfl_Dialect : Dialect {
  let name = "tfl";
  let cppNamespace = "::skerry::tfl";
  let summary = "TensorFlow Lite's operators";
  let dependentDialects = ["::mlir::arith::ArithDialect", "::mlir::quant::QuantDialect",
                           "::skerry::tf_type::TfTypeDialect"];
  let useDefaultTypePrinterParser = 1;
  let hasCanonicalizer = 1;
  let useDefaultAttributePrinterParser = 1;
  let hasConstantMaterializer = 1;
  let extraClassDeclaration = "void addTypesAndAttributes();";
}

def MirrorPadAttr : AttrDef<Tfl_Dialect, "MirrorPad"> {
  let summary = "`REFLECT` or `SYMMETRIC`";
  let mnemonic = "mirror_pad_attr";
  let parameters = (ins StringRefParameter<>:$mode);
  let hasCustomAssemblyFormat = 1;
}

def LstmKernelTypeAttr : AttrDef<Tfl_Dialect, "LstmKernelType"> {
  let summary = "`FULL` or `BASIC`";
  let mnemonic = "lstm_kernel_type_attr";
  let parameters = (ins StringRefParameter<>:$kind);
  let hasCustomAssemblyFormat = 1;
}

def ConstBytesAttr : AttrDef<Tfl_Dialect, "ConstBytes"> {
  let summary = "a custom op's options, in hex after `0x` or else as text";
  let mnemonic = "const_bytes";
  let parameters = (ins StringRefParameter<>:$bytes);
  let hasCustomAssemblyFormat = 1;
}

def IntegerList : ArrayRefParameter<"int32_t"> {
  let parser = "parseIntegers($_parser)";
  let printer = "$_printer << '[' << $_self << ']'";
}

def DimensionMetadataAttr : AttrDef<Tfl_Dialect, "DimensionMetadata"> {
  let summary = "how one axis of a sparse tensor is stored: `DENSE` or `SPARSE_CSR`";
  let mnemonic = "dimension_metadata";
  let parameters = (ins AttrOrTypeParameter<"bool", "whether the axis is sparse">:$isSparse,
                    "int32_t":$dense_size, IntegerList:$segments, IntegerList:$indices);
  let assemblyFormat = [{
    `<` `format` `=` custom<Format>($isSparse) `,` struct($dense_size, $segments, $indices) `>`
  }];
}

def SparsityParameterAttr : AttrDef<Tfl_Dialect, "SparsityParameter"> {
  let summary = "how a sparse tensor is stored";
  let mnemonic = "sparsity_parameter";
  let parameters = (ins IntegerList:$traversal_order, IntegerList:$block_map,
                    ArrayRefParameter<"DimensionMetadataAttr">:$dim_metadata);
  let assemblyFormat = "`<` struct(params) `>`";
}

def ControlType : TypeDef<Tfl_Dialect, "Control"> {
  let summary = "an edge that only orders two ops";
  let mnemonic = "control";
}
