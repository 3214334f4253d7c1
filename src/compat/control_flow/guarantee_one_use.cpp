// Clones functions until each has at most one use, so that it can be specialized for its caller.
#include "analysis/call_sites.h"
#include "compat/control_flow/passes.h"

namespace skerry::compat {

#define GEN_PASS_DEF_GUARANTEEONEUSE
#include "compat/control_flow/passes.h.inc"

namespace {

/// Far more copies than a model needs. Their number can grow exponentially with the depth of calls.
constexpr size_t kMostCopies = 1'000'000;

bool isRecursive(ArrayRef<FuncOp> functions) {
  SymbolTableCollection symbols;
  DenseSet<Operation *> seen, earlier;
  for (FuncOp function : orderCalleesFirst(functions, symbols, seen)) {
    for (FuncOp callee : findNamedFunctions(function, symbols))
      if (!earlier.contains(callee))
        return true;
    earlier.insert(function);
  }
  return false;
}

struct GuaranteeOneUse : impl::GuaranteeOneUseBase<GuaranteeOneUse> {
  using Base::Base;

  void runOnOperation() override {
    if (failed(copyFunctions(getOperation())))
      signalPassFailure();
  }

  static LogicalResult copyFunctions(ModuleOp module) {
    SymbolTable symbols(module);
    auto functions = llvm::to_vector(module.getOps<FuncOp>());
    if (isRecursive(functions))
      return emitError(
          module.getLoc(),
          "a recursive function cannot have a copy for each use\nReplace the recursion by a loop.");

    DenseSet<Operation *> used;
    auto claim = [&](Attribute attr) -> Attribute {
      auto name = dyn_cast<FlatSymbolRefAttr>(attr);
      FuncOp callee = name ? symbols.lookup<FuncOp>(name.getAttr()) : nullptr;
      if (!callee || callee.isExternal() || used.insert(callee).second)
        return attr;
      FuncOp copy = functions.emplace_back(callee.clone());
      copy.setPrivate();
      symbols.insert(copy);
      used.insert(copy);
      return SymbolRefAttr::get(copy);
    };
    for (size_t index = 0; index < functions.size(); ++index) {
      if (index > kMostCopies)
        return emitError(
            module.getLoc(),
            "the functions would need too many copies\nInline the innermost calls first.");
      functions[index].getBody().walk([&](Operation *op) {
        for (NamedAttribute attr : op->getAttrDictionary()) {
          auto list = dyn_cast<ArrayAttr>(attr.getValue());
          Attribute claimed =
              list ? ArrayAttr::get(op->getContext(), llvm::map_to_vector(list, claim))
                   : claim(attr.getValue());
          if (claimed != attr.getValue())
            op->setAttr(attr.getName(), claimed);
        }
      });
    }
    return success();
  }
};

} // namespace

} // namespace skerry::compat
