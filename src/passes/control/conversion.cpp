#include "passes/control/conversion.h"

#include "dialects/tf/ops.h"

namespace skerry::control {

SmallVector<Value> castTo(OpBuilder &builder, Location location, ValueRange values,
                          TypeRange types) {
  SmallVector<Value> results;
  for (auto [value, type] : llvm::zip(values, types))
    results.push_back(
        value.getType() == type
            ? value
            : tf::create<tf::CastOp>(builder, location, type, value,
                                     builder.getNamedAttr("Truncate", builder.getBoolAttr(false)))
                  .getResult());
  return results;
}

Value createToBool(OpBuilder &builder, Location location, Value condition) {
  return tf::create<tf::ToBoolOp>(builder, location, RankedTensorType::get({}, builder.getI1Type()),
                                  condition)
      .getResult();
}

Value toScalarBool(OpBuilder &builder, Location location, Value condition) {
  bool isOne = toDType(condition.getType()) == DType::Bool && findShape(condition) == Shape();
  return isOne ? condition : createToBool(builder, location, condition);
}

SmallVector<NamedAttribute> getExecutionAttrs(Operation *op) {
  return llvm::filter_to_vector(op->getAttrDictionary(), [](NamedAttribute attr) {
    StringRef name = attr.getName();
    if (name.starts_with("_"))
      return !name.ends_with("_func_name");
    return llvm::is_contained({"device", "is_stateless", "parallel_iterations", "shape_invariant"},
                              name);
  });
}

} // namespace skerry::control
