// Converts TensorFlow's `AttrValue`s and data types to MLIR attributes and types.
#pragma once

#include "dialects/ir.h"
#include "formats/proto/graph.pb.h"
#include "frontends/repeat_budget.h"

namespace skerry {

/// Turns serialized `AttrValue`s into attributes. A graph repeats the same few thousands of times,
/// so each is decoded once.
class AttributeImporter {
public:
  /// `importFunction` gives the symbol under which a function that is mentioned will be imported.
  AttributeImporter(MLIRContext *context, InputFile file,
                    std::function<StringAttr(StringRef)> importFunction)
      : context(context), file(std::move(file)), importFunction(std::move(importFunction)) {}

  Expected<Attribute> import(StringRef serialized);

  /// For an attribute that only annotates. A function keeps its own attributes, and may be
  /// undefined.
  Expected<Attribute> importAnnotation(StringRef serialized,
                                       function_ref<bool(StringRef)> isDefined);

  /// The attributes that a function is given where `serialized` names one.
  Expected<NamedAttrList> importFunctionAttrs(StringRef serialized);

  Expected<Type> importType(proto::DataType number) const;

private:
  Expected<Attribute> decode(StringRef serialized);
  Expected<Attribute> decodeList(const proto::AttrValue::ListValue &list, StringRef serialized);
  Expected<Attribute> decodeTensor(StringRef serialized);
  Expected<Attribute> decodeShape(const proto::TensorShapeProto &shape);

  MLIRContext *context;
  InputFile file;
  std::function<StringAttr(StringRef)> importFunction;
  DenseMap<StringRef, Attribute> cache;
  RepeatBudget repeats;
};

} // namespace skerry
