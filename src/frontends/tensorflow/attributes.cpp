#include "frontends/tensorflow/attributes.h"

#include "dialects/tf_type/constants.h"
#include "formats/tensor_proto.h"
#include "formats/wire.h"

namespace skerry {

using proto::AttrValue;

Expected<Type> AttributeImporter::importType(proto::DataType number) const {
  constexpr int kRefOffset = proto::DT_FLOAT_REF - proto::DT_FLOAT;
  bool isRef = number > kRefOffset;
  std::optional<DType> dtype = dtypeFromNumber(isRef ? number - kRefOffset : number);
  if (!dtype)
    return fail("its element type, number {0}, is unknown", static_cast<int>(number));
  return isRef ? tf_type::RefType::get(context, *dtype) : toElementType(context, *dtype);
}

Expected<Attribute> AttributeImporter::import(StringRef serialized) {
  constexpr size_t kLongestCached = 128; // longer ones are weights, which do not repeat
  if (serialized.size() > kLongestCached)
    return decode(serialized);
  if (Attribute cached = cache.lookup(serialized))
    return cached;
  Attribute attr = SKERRY_TRY(decode(serialized));
  return cache[serialized] = attr;
}

Expected<NamedAttrList> AttributeImporter::importFunctionAttrs(StringRef serialized) {
  formats::WireReader wire;
  SmallVector<std::pair<StringRef, StringRef>> entries;
  wire.forEachField(wire.field(serialized, AttrValue::kFuncFieldNumber),
                    [&](const formats::WireField &field) {
                      if (field.number == proto::NameAttrList::kAttrFieldNumber)
                        entries.push_back(wire.entry(field.payload));
                    });
  NamedAttrList attrs;
  for (auto [name, value] : entries)
    if (Attribute attr = SKERRY_TRY(import(value)); attr && !name.empty())
      attrs.set(name, attr);
  return attrs;
}

Expected<Attribute> AttributeImporter::importAnnotation(StringRef serialized,
                                                        function_ref<bool(StringRef)> isDefined) {
  formats::WireReader wire;
  StringRef name = wire.field(wire.field(serialized, AttrValue::kFuncFieldNumber),
                              proto::NameAttrList::kNameFieldNumber);
  if (name.empty())
    return import(serialized);
  auto symbol = FlatSymbolRefAttr::get(isDefined(name) ? importFunction(name)
                                                       : StringAttr::get(context, name));
  return tf_type::FuncAttr::get(context, symbol,
                                SKERRY_TRY(importFunctionAttrs(serialized)).getDictionary(context));
}

Expected<Attribute> AttributeImporter::decodeTensor(StringRef serialized) {
  Tensor tensor = SKERRY_TRY(formats::readTensorProto(serialized, file));
  SKERRY_TRY(repeats.charge(tensor, serialized.size()));
  return toAttribute(context, tensor);
}

Expected<Attribute> AttributeImporter::decodeShape(const proto::TensorShapeProto &shape) {
  if (shape.dim_size() > kMaxRank)
    return fail("its shape has more than {0} axes\nExport the model again.", kMaxRank);
  return tf_type::ShapeAttr::get(context, formats::readShape(shape));
}

Expected<Attribute> AttributeImporter::decodeList(const AttrValue::ListValue &list,
                                                  StringRef serialized) {
  Builder builder(context);
  SmallVector<Attribute> items;
  for (const std::string &item : list.s())
    items.push_back(builder.getStringAttr(item));
  for (int64_t item : list.i())
    items.push_back(builder.getI64IntegerAttr(item));
  for (float item : list.f())
    items.push_back(builder.getF32FloatAttr(item));
  for (bool item : list.b())
    items.push_back(builder.getBoolAttr(item));
  for (int item : list.type())
    items.push_back(TypeAttr::get(SKERRY_TRY(importType(static_cast<proto::DataType>(item)))));
  for (const proto::TensorShapeProto &item : list.shape())
    items.push_back(SKERRY_TRY(decodeShape(item)));
  for (const proto::NameAttrList &item : list.func())
    items.push_back(FlatSymbolRefAttr::get(importFunction(item.name())));

  // Tensors are views of the file, not of the parsed copy.
  SmallVector<StringRef> tensors;
  formats::WireReader().forEachField(serialized, [&](const formats::WireField &field) {
    if (field.number == AttrValue::ListValue::kTensorFieldNumber)
      tensors.push_back(field.payload);
  });
  for (StringRef item : tensors)
    items.push_back(SKERRY_TRY(decodeTensor(item)));
  return builder.getArrayAttr(items);
}

Expected<Attribute> AttributeImporter::decode(StringRef serialized) {
  formats::WireReader wire;
  if (StringRef tensor = wire.field(serialized, AttrValue::kTensorFieldNumber); !tensor.empty())
    return decodeTensor(tensor);

  Builder builder(context);
  auto value = wire.parse<AttrValue>(serialized);
  switch (wire.failed() ? AttrValue::kTensor : value.value_case()) {
  case AttrValue::kS:
    return builder.getStringAttr(value.s());
  case AttrValue::kI:
    return builder.getI64IntegerAttr(value.i());
  case AttrValue::kF:
    return builder.getF32FloatAttr(value.f());
  case AttrValue::kB:
    return builder.getBoolAttr(value.b());
  case AttrValue::kType:
    return TypeAttr::get(SKERRY_TRY(importType(value.type())));
  case AttrValue::kShape:
    return decodeShape(value.shape());
  case AttrValue::kFunc: // without a name it stands for none
    return value.func().name().empty()
               ? Attribute()
               : FlatSymbolRefAttr::get(importFunction(value.func().name()));
  case AttrValue::kPlaceholder:
    return tf_type::PlaceholderAttr::get(context, value.placeholder());
  case AttrValue::kList:
    return decodeList(value.list(), wire.field(serialized, AttrValue::kListFieldNumber));
  case AttrValue::VALUE_NOT_SET:
    return builder.getUnitAttr();
  case AttrValue::kTensor:
    break;
  }
  return fail("an attribute of it is corrupt");
}

} // namespace skerry
