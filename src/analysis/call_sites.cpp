#include "analysis/call_sites.h"

#include "dialects/tf/ops.h"
#include "dialects/tf_device/ops.h"

namespace skerry {

using namespace tf;

bool isPlainCall(Operation *op) {
  return isa<PartitionedCallOp, StatefulPartitionedCallOp, LegacyCallOp, func::CallOp>(op);
}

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

llvm::SetVector<FuncOp> findNamedFunctions(Operation *root, SymbolTableCollection &symbols) {
  llvm::SetVector<FuncOp> named;
  root->walk([&](Operation *op) {
    forEachNamedFunction(op, symbols, [&](FuncOp function) { named.insert(function); });
  });
  return named;
}

llvm::SetVector<FuncOp> findReachedFunctions(ArrayRef<Operation *> roots,
                                             SymbolTableCollection &symbols) {
  llvm::SetVector<FuncOp> reached;
  for (Operation *root : roots)
    reached.insert_range(findNamedFunctions(root, symbols));
  for (size_t index = 0; index < reached.size(); ++index)
    reached.insert_range(findNamedFunctions(reached[index], symbols));
  return reached;
}

SmallVector<FuncOp> orderCalleesFirst(ArrayRef<FuncOp> roots, SymbolTableCollection &symbols,
                                      DenseSet<Operation *> &seen) {
  SmallVector<FuncOp> ordered;
  SmallVector<std::pair<FuncOp, bool>> pending; // each with whether its callees are done
  for (FuncOp root : llvm::reverse(roots))
    pending.emplace_back(root, false);
  while (!pending.empty()) {
    auto [function, isReady] = pending.pop_back_val();
    if (isReady) {
      ordered.push_back(function);
    } else if (seen.insert(function).second) {
      pending.emplace_back(function, true);
      llvm::SetVector<FuncOp> callees = findNamedFunctions(function, symbols);
      for (FuncOp callee : llvm::reverse(callees))
        pending.emplace_back(callee, false);
    }
  }
  return ordered;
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
