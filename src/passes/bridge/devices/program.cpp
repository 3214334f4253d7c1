#include "passes/bridge/devices/program.h"

#include "dialects/tf_type/constants.h"

namespace skerry::bridge {

std::string serializeModule(ModuleOp module) {
  embedWeights(module);
  std::string text;
  llvm::raw_string_ostream stream(text);
  module.print(stream, OpPrintingFlags().enableDebugInfo().assumeVerified());
  return text;
}

SmallVector<FuncOp> findReferencedFunctions(Operation *root, const SymbolTable &symbols) {
  SmallVector<FuncOp> callees;
  root->walk([&](Operation *op) {
    op->getAttrDictionary().walk([&](FlatSymbolRefAttr name) {
      if (auto callee = symbols.lookup<FuncOp>(name.getAttr()))
        callees.push_back(callee);
    });
  });
  return callees;
}

llvm::SetVector<FuncOp> findReachableFunctions(Operation *root, const SymbolTable &symbols) {
  llvm::SetVector<FuncOp> reached;
  SmallVector<FuncOp> pending = findReferencedFunctions(root, symbols);
  while (!pending.empty())
    if (FuncOp function = pending.pop_back_val(); reached.insert(function))
      llvm::append_range(pending, findReferencedFunctions(function, symbols));
  return reached;
}

RankedTensorType programKeyType(MLIRContext *context) {
  return RankedTensorType::get(3, toElementType(context, DType::String));
}

} // namespace skerry::bridge
