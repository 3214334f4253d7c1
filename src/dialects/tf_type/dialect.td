// The `tf_type` dialect: the element types and attributes of TensorFlow that MLIR lacks.
include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/BuiltinAttributeInterfaces.td"

def TfType_Dialect : Dialect {
  let name = "tf_type";
  let cppNamespace = "::skerry::tf_type";
  let summary = "TensorFlow's element types and attributes";
  let useDefaultAttributePrinterParser = 1;
  let extraClassDeclaration = [{
    Type parseType(DialectAsmParser &parser) const override;
    void printType(Type type, DialectAsmPrinter &printer) const override;

    /// Keeps `tensor` alive for as long as the context is.
    const Tensor *retain(Tensor tensor);

  private:
    std::mutex retainedMutex;
    std::deque<Tensor> retained;
  }];
}

def NamedType : TypeDef<TfType_Dialect, "Named"> {
  let summary = "an element type that MLIR lacks: `string`, `qint8`, `resource<tensor<2xf32>>`";
  let typeName = "tf_type.named";
  let parameters = (ins "DType":$dtype, ArrayRefParameter<"TensorType">:$subtypes);
}

def RefType : TypeDef<TfType_Dialect, "Ref"> {
  let summary = "the element type of a TF1 variable: `f32ref`";
  let typeName = "tf_type.ref";
  let parameters = (ins "DType":$dtype);
}

class TfType_Attr<string name, string keyword, list<Trait> traits = []>
    : AttrDef<TfType_Dialect, name, traits> {
  let mnemonic = keyword;
}

def ShapeAttr : TfType_Attr<"Shape", "shape"> {
  let summary = "a shape that may be partly or wholly unknown: `<?x3>`, `<*>`";
  let parameters = (ins ArrayRefParameter<"int64_t">:$sizes, "bool":$ranked);
  let builders = [AttrBuilder<(ins "const std::optional<Shape> &":$shape), [{
    return $_get($_ctxt, shape.value_or(Shape()), shape.has_value());
  }]>];
  let extraClassDeclaration = [{
    std::optional<Shape> getShape() const {
      return getRanked() ? std::optional(Shape(getSizes())) : std::nullopt;
    }
  }];
  let hasCustomAssemblyFormat = 1;
}

def FuncAttr : TfType_Attr<"Func", "func"> {
  let summary = "a function with values for its attributes";
  let parameters = (ins "SymbolRefAttr":$name, "DictionaryAttr":$attrs);
  let assemblyFormat = "`<` $name `,` $attrs `>`";
}

def PlaceholderAttr : TfType_Attr<"Placeholder", "placeholder"> {
  let summary = "stands for an attribute of the enclosing function";
  let parameters = (ins StringRefParameter<>:$value);
  let assemblyFormat = "`<` $value `>`";
}

def GpuDeviceMetadataAttr : TfType_Attr<"GpuDeviceMetadata", "gpu_device_metadata"> {
  let summary = "a GPU's compute capability";
  let parameters = (ins "int32_t":$cc_major, "int32_t":$cc_minor);
  let assemblyFormat = "`<` struct(params) `>`";
}

class TfType_Elements<string name, string keyword, dag contents>
    : TfType_Attr<name, keyword, [ElementsAttrInterface]> {
  let parameters = !con((ins AttributeSelfTypeParameter<"", "ShapedType">:$type), contents);
  let hasCustomAssemblyFormat = 1;
}

def TensorProtoAttr
    : TfType_Elements<"TensorProto", "tensor_proto", (ins StringRefParameter<>:$bytes)> {
  let summary = "a tensor in a serialized form that the IR does not interpret";
}

def WeightsAttr : TfType_Elements<"Weights", "weights", (ins "const Tensor *":$tensor)> {
  let summary = "a large constant, held by address so that MLIR neither hashes nor copies it";
}
