#include "export/node_def.h"

#include "dialects/tf/ops.h"
#include "dialects/tf/variables.h"

namespace skerry {

using proto::AttrValue;

static proto::DataType exportType(Type type) {
  std::optional<DType> dtype = toDType(type);
  return dtype ? static_cast<proto::DataType>(*dtype) : proto::DT_INVALID;
}

static void exportShape(const std::optional<Shape> &shape, proto::TensorShapeProto &message) {
  message.set_unknown_rank(!shape);
  for (int64_t size : shape.value_or(Shape()))
    message.add_dim()->set_size(size == kOpenDim ? -1 : size);
}

static void exportTensor(const Tensor &tensor, proto::TensorProto &message) {
  message.set_dtype(static_cast<proto::DataType>(tensor.dtype()));
  exportShape(Shape(tensor.shape()), *message.mutable_tensor_shape());
  if (tensor.dtype() != DType::String)
    return message.set_tensor_content(tensor.bytes().str());
  for (StringRef text : tensor.values<StringRef>())
    message.add_string_val(text.str());
}

/// Adds `attr` to `list`. Fails for what refers to a function, which a node cannot take along.
static bool appendTo(AttrValue::ListValue &list, Attribute attr) {
  if (auto flag = dyn_cast<BoolAttr>(attr))
    list.add_b(flag.getValue());
  else if (auto integer = dyn_cast<IntegerAttr>(attr))
    list.add_i(integer.getValue().getSExtValue());
  else if (auto real = dyn_cast<FloatAttr>(attr))
    list.add_f(static_cast<float>(real.getValueAsDouble()));
  else if (auto text = dyn_cast<StringAttr>(attr))
    list.add_s(text.str());
  else if (auto type = dyn_cast<TypeAttr>(attr))
    list.add_type(exportType(type.getValue()));
  else if (auto shape = dyn_cast<tf_type::ShapeAttr>(attr))
    exportShape(shape.getShape(), *list.add_shape());
  else if (std::optional<Tensor> tensor = toTensor(attr))
    exportTensor(*tensor, *list.add_tensor());
  else
    return isa<UnitAttr>(attr);
  return true;
}

static std::optional<AttrValue> exportAttr(Attribute attr) {
  AttrValue value;
  AttrValue::ListValue list;
  auto items = dyn_cast<ArrayAttr>(attr);
  if (!llvm::all_of(items ? items.getValue() : attr,
                    [&](Attribute item) { return appendTo(list, item); }))
    return std::nullopt;
  if (items)
    *value.mutable_list() = list;
  else if (!list.b().empty())
    value.set_b(list.b(0));
  else if (!list.i().empty())
    value.set_i(list.i(0));
  else if (!list.f().empty())
    value.set_f(list.f(0));
  else if (!list.s().empty())
    value.set_s(list.s(0));
  else if (!list.type().empty())
    value.set_type(list.type(0));
  else if (!list.shape().empty())
    *value.mutable_shape() = list.shape(0);
  else if (!list.tensor().empty())
    *value.mutable_tensor() = list.tensor(0);
  return value;
}

/// The attributes that say what types `values` have, and how many they are.
static void deriveAttrs(const ArgSpec &arg, ValueRange values, NamedAttrList &attrs,
                        Builder builder) {
  auto types =
      llvm::map_to_vector(values.getTypes(), [](Type type) { return getElementTypeOrSelf(type); });
  if (arg.arity == Arity::Counted)
    attrs.set(arg.countAttr, builder.getI64IntegerAttr(std::ssize(values)));
  if (arg.arity == Arity::Listed && !arg.typeVariable.empty())
    attrs.set(arg.typeVariable, builder.getTypeArrayAttr(types));
  else if (!arg.typeVariable.empty() && !types.empty())
    attrs.set(arg.typeVariable, TypeAttr::get(types.front()));
}

Expected<proto::NodeDef> exportNodeDef(Operation *op) {
  NamedAttrList attrs(op->getAttrDictionary());
  if (auto known = dyn_cast<TableOp>(op)) {
    for (auto [index, arg] : llvm::enumerate(known.getSpec().operands))
      deriveAttrs(arg, known.getOperandGroup(index), attrs, Builder(op));
    for (auto [index, arg] : llvm::enumerate(known.getSpec().results))
      deriveAttrs(arg, known.getResultGroup(index), attrs, Builder(op));
    if (isa<tf::TensorListReserveOp, tf::EmptyTensorListOp>(op) &&
        getContentsType(known.getResult()))
      attrs.set("element_dtype",
                TypeAttr::get(getContentsType(known.getResult()).getElementType()));
  }
  proto::NodeDef node;
  node.set_op(op->getName().stripDialect().str());
  for (unsigned input = 0; input < op->getNumOperands(); ++input)
    node.add_input("");
  for (NamedAttribute attr : attrs.getDictionary(op->getContext())) {
    StringRef name = attr.getName();
    if (name.starts_with("_") || name == "device" || name.ends_with("SegmentSizes"))
      continue;
    std::optional<AttrValue> value = exportAttr(attr.getValue());
    if (!value)
      return fail("its attribute '{0}' cannot be stored in a .tflite\nCut the model with --input "
                  "or --output to leave it out.",
                  name);
    proto::AttrEntry &entry = *node.add_attr();
    entry.set_key(name.str());
    *entry.mutable_value() = *value;
  }
  return node;
}

} // namespace skerry
