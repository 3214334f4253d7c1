#include "analysis/call_sites.h"

#include "dialects/tf/ops.h"
#include "dialects/tf_device/ops.h"

namespace skerry {

using namespace tf;

/// The symbols that `op` runs, with the one that gives no results first.
static SmallVector<Attribute, 2> findCalleeNames(Operation *op) {
  if (isa<WhileOp>(op))
    return {op->getAttr("cond"), op->getAttr("body")};
  if (isa<IfOp>(op))
    return {op->getAttr("then_branch"), op->getAttr("else_branch")};
  if (auto branching = dyn_cast<CaseOp>(op))
    return SmallVector<Attribute, 2>(branching.getBranches().getValue());
  if (isa<PartitionedCallOp, StatefulPartitionedCallOp, LegacyCallOp, TPUPartitionedCallOp,
          BatchFunctionOp>(op))
    return {op->getAttr("f")};
  if (isa<tf_device::ClusterFuncOp, tf_device::LaunchFuncOp>(op))
    return {op->getAttr("func")};
  if (auto call = dyn_cast<func::CallOp>(op))
    return {call.getCalleeAttr()};
  return {};
}

/// A batched call may capture more than its function takes.
static bool fitsOperands(Operation *op, unsigned taken) {
  return taken == op->getNumOperands() ||
         (taken < op->getNumOperands() && isa<BatchFunctionOp>(op));
}

SmallVector<CallSite, 2> findCallSites(Operation *op, SymbolTableCollection &symbols) {
  SmallVector<CallSite, 2> sites;
  for (Attribute name : findCalleeNames(op)) {
    auto function = symbols.lookupNearestSymbolFrom<FuncOp>(op, cast<SymbolRefAttr>(name));
    unsigned first = isa<IfOp, CaseOp>(op), trailing = isa<TPUPartitionedCallOp>(op);
    bool givesResults = !isa<WhileOp>(op) || !sites.empty();
    if (!function || function.isExternal() ||
        !fitsOperands(op, first + function.getNumArguments() + trailing) ||
        (givesResults && function.getNumResults() != op->getNumResults()) ||
        (isa<WhileOp>(op) && op->getNumOperands() != op->getNumResults()))
      return {};
    sites.push_back({op, function, first, givesResults});
  }
  return sites;
}

void forEachNamedFunction(Operation *op, SymbolTableCollection &symbols,
                          function_ref<void(FuncOp)> visit) {
  auto isFunction = [](const AttrSpec &attr) { return attr.kind == AttrKind::Func; };
  if (const OpSpec *spec = OpSpec::of(op->getName());
      spec && llvm::none_of(spec->attrs, isFunction))
    return;
  for (NamedAttribute attr : op->getAttrDictionary())
    attr.getValue().walk([&](SymbolRefAttr name) {
      if (auto function = symbols.lookupNearestSymbolFrom<FuncOp>(op, name))
        visit(function);
    });
}

llvm::SetVector<FuncOp> findReachedFunctions(ArrayRef<Operation *> roots,
                                             SymbolTableCollection &symbols) {
  llvm::SetVector<FuncOp> reached;
  auto addNamed = [&](Operation *op) {
    forEachNamedFunction(op, symbols, [&](FuncOp function) { reached.insert(function); });
  };
  for (Operation *root : roots)
    root->walk(addNamed);
  for (size_t index = 0; index < reached.size(); ++index)
    reached[index]->walk(addNamed);
  return reached;
}

Callers::Callers(ModuleOp module) {
  SymbolTableCollection symbols;
  module.getBody()->walk([&](Operation *op) {
    SmallVector<CallSite, 2> found = findCallSites(op, symbols);
    for (const CallSite &site : found)
      sites[site.function].push_back(site);
    if (found.empty())
      forEachNamedFunction(op, symbols, [&](FuncOp function) { namedOtherwise.insert(function); });
  });
}

ArrayRef<CallSite> Callers::of(FuncOp function) const {
  auto found = sites.find(function);
  return found == sites.end() ? ArrayRef<CallSite>() : found->second;
}

} // namespace skerry
