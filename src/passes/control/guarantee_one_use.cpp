#include "passes/control/passes.h"

namespace skerry::control {

#define GEN_PASS_DEF_GUARANTEEONEUSE
#include "passes/control/passes.h.inc"

namespace {

/// Far more copies than a model needs. Their number can grow exponentially with the depth of calls.
constexpr size_t kMostCopies = 1'000'000;

/// The functions that the attributes of the ops in `function` refer to, once for each reference.
SmallVector<StringAttr> findReferences(FuncOp function) {
  SmallVector<StringAttr> names;
  if (auto uses = SymbolTable::getSymbolUses(&function.getBody()))
    for (const SymbolTable::SymbolUse &use : *uses)
      names.push_back(use.getSymbolRef().getRootReference());
  return names;
}

bool isRecursive(ModuleOp module, const SymbolTable &symbols) {
  DenseMap<Operation *, unsigned> references;
  auto functions = llvm::to_vector(module.getOps<FuncOp>());
  for (FuncOp function : functions)
    for (StringAttr name : findReferences(function))
      ++references[symbols.lookup(name)];
  auto free = llvm::filter_to_vector(
      functions, [&](FuncOp function) { return !references.contains(function); });
  for (size_t index = 0; index < free.size(); ++index)
    for (StringAttr name : findReferences(free[index]))
      if (auto callee = symbols.lookup<FuncOp>(name); callee && --references[callee] == 0)
        free.push_back(callee);
  return free.size() != functions.size();
}

struct GuaranteeOneUse : impl::GuaranteeOneUseBase<GuaranteeOneUse> {
  using Base::Base;

  void runOnOperation() override {
    if (failed(copyFunctions(getOperation())))
      signalPassFailure();
  }

  static LogicalResult copyFunctions(ModuleOp module) {
    SymbolTable symbols(module);
    if (isRecursive(module, symbols))
      return emitError(
          module.getLoc(),
          "a recursive function cannot have a copy for each use\nReplace the recursion by a loop.");
    auto functions = llvm::to_vector(module.getOps<FuncOp>());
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

} // namespace skerry::control
