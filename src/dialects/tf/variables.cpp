#include "dialects/tf/variables.h"

namespace skerry::tf {

std::string getVariableSymbol(StringRef container, StringRef sharedName) {
  return container.empty() ? sharedName.str() : (container + ":" + sharedName).str();
}

std::string getVariableSymbol(Operation *variable) {
  TableOp op(variable);
  return getVariableSymbol(op.get<StringRef>("container"), op.get<StringRef>("shared_name"));
}

TensorType getVariableType(Operation *variable) {
  Value result = variable->getResult(0);
  if (isa<VarHandleOp>(variable))
    return getContentsType(result);
  return makeTensorType(findShape(result), toElementType(variable->getContext(), dtypeOf(result)));
}

} // namespace skerry::tf
