#include "prepare/control_flow/conversion.h"

#include "dialects/tf/ops.h"

namespace skerry::prepare {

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

} // namespace skerry::prepare
