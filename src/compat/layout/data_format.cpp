#include "compat/layout/data_format.h"

namespace skerry::compat {

std::optional<Ints> findAxisOrder(StringRef from, StringRef to) {
  if (from == "NHWC" && to == "NCHW")
    return Ints{0, 3, 1, 2};
  if (from == "NCHW" && to == "NHWC")
    return Ints{0, 2, 3, 1};
  return std::nullopt;
}

static Type transposedType(Type type, ArrayRef<int64_t> order) {
  auto ranked = dyn_cast<RankedTensorType>(type);
  return ranked ? ranked.clone(permuted(ranked.getShape(), order)) : type;
}

Value createTranspose(OpBuilder &builder, Value value, Value operand, ArrayRef<int64_t> order) {
  return tf::create<tf::TransposeOp>(builder, operand.getLoc(),
                                     transposedType(value.getType(), order), {value, operand})
      .getY();
}

void transposeResult(Operation *op, Value operand, ArrayRef<int64_t> order) {
  Value result = op->getResult(0);
  result.setType(transposedType(result.getType(), inverseOf(order)));
  OpBuilder builder(op->getContext());
  builder.setInsertionPointAfter(operand.getDefiningOp() == op->getNextNode() ? op->getNextNode()
                                                                              : op);
  Value restored = createTranspose(builder, result, operand, order);
  result.replaceAllUsesExcept(restored, restored.getDefiningOp());
}

LogicalResult changeDataFormat(TableOp op, StringRef format, ArrayRef<int64_t> order) {
  Builder builder(op.getContext());
  NamedAttrList changed(builder.getNamedAttr("data_format", builder.getStringAttr(format)));
  for (StringRef name : {"strides", "dilations", "ksize", "explicit_paddings"}) {
    auto entries = op.get<Ints>(name);
    size_t width = name == "explicit_paddings" ? 2 : 1;
    if (entries.empty())
      continue;
    if (entries.size() != width * order.size())
      return failure();
    Ints reordered;
    for (int64_t axis : order)
      llvm::append_range(reordered, ArrayRef(entries).slice(axis * width, width));
    changed.append(name, builder.getI64ArrayAttr(reordered));
  }
  for (NamedAttribute attr : changed)
    op->setAttr(attr.getName(), attr.getValue());
  return success();
}

} // namespace skerry::compat
