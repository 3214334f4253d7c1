#include "dialects/tf/variables.h"

namespace skerry::tf {

static StringRef sharedNameOf(Operation *op) {
  auto name = op->getAttrOfType<StringAttr>("shared_name");
  return name ? name.getValue() : "";
}

bool isAnonymous(Operation *op) {
  return sharedNameOf(op) == "cd2c89b7-88b7-44c8-ad83-06c2a9158347";
}

bool hasSharedName(Operation *op) { return !sharedNameOf(op).empty() && !isAnonymous(op); }

std::string getVariableSymbol(StringRef container, StringRef sharedName) {
  return container.empty() ? sharedName.str() : (container + ":" + sharedName).str();
}

std::string getVariableSymbol(Operation *variable) {
  TableOp op(variable);
  return getVariableSymbol(op.get<StringRef>("container"), op.get<StringRef>("shared_name"));
}

Operation *findResource(Value handle) {
  while (isa_and_present<IdentityOp, CastOp>(handle.getDefiningOp()))
    handle = handle.getDefiningOp()->getOperand(0);
  Operation *source = handle.getDefiningOp();
  return source && (isa<VarHandleOp>(source) || isTable(source)) ? source : nullptr;
}

TensorType getVariableType(Operation *variable) {
  Value result = variable->getResult(0);
  if (isa<VarHandleOp>(variable))
    return getContentsType(result);
  return makeTensorType(findShape(result), toElementType(variable->getContext(), dtypeOf(result)));
}

} // namespace skerry::tf
