#include "dialects/tf_saved_model/signatures.h"

#include "dialects/tf_saved_model/ops.h"

namespace skerry {

std::vector<FuncOp> findSignatures(ModuleOp module) {
  std::vector<FuncOp> functions;
  for (auto function : module.getOps<FuncOp>())
    if (function.isPublic() && !function.isExternal() && !tf_saved_model::isInitializer(function))
      functions.push_back(function);
  return functions;
}

} // namespace skerry
