// Copies constants and handles into the functions that they are passed to. A function that makes
// its own constants and handles can have them hoisted, and need not batch them.
#include "analysis/call_sites.h"
#include "backends/tfrt/passes.h"
#include "backends/tfrt/written_resources.h"
#include "dialects/tf/ops.h"
#include "prepare/control_flow/conversion.h"

namespace skerry::tfrt {

#define GEN_PASS_DEF_SINKINVARIANTS
#include "backends/tfrt/passes.h.inc"

namespace {

/// For each argument, the constant or handle that it is in every call of its function, or null.
DenseMap<Value, Operation *> findOrigins(ModuleOp module, SymbolTableCollection &symbols) {
  DenseMap<Value, Operation *> origins;
  auto originOf = [&](Value value) {
    Operation *op = value.getDefiningOp();
    return op && (isa<tf::ConstOp>(op) || isNamedHandle(op)) ? op : origins.lookup(value);
  };
  Callers callers(module);
  DenseSet<Operation *> seen;
  SmallVector<FuncOp> ordered =
      orderCalleesFirst(llvm::to_vector(module.getOps<FuncOp>()), symbols, seen);
  for (FuncOp function : llvm::reverse(ordered)) {
    if (function.isPublic() || !callers.areAllKnown(function))
      continue;
    for (BlockArgument argument : function.getArguments()) {
      auto passed = llvm::map_to_vector(callers.of(function), [&](const CallSite &site) {
        return isa<tf::WhileOp>(site.op) ? nullptr
                                         : originOf(site.arguments()[argument.getArgNumber()]);
      });
      if (!passed.empty() && llvm::all_equal(passed))
        origins[argument] = passed.front();
    }
  }
  return origins;
}

struct SinkInvariants : impl::SinkInvariantsBase<SinkInvariants> {
  using Base::Base;

  void runOnOperation() override {
    SymbolTableCollection symbols;
    DenseMap<Value, Operation *> origins = findOrigins(getOperation(), symbols);
    auto isPassedOn = [&](OpOperand &use) {
      auto sites = findCallSites(use.getOwner(), symbols);
      return !sites.empty() && use.getOperandNumber() >= sites.front().firstArgument;
    };
    SmallVector<std::pair<BlockArgument, Operation *>> sunk;
    for (FuncOp function : getOperation().getOps<FuncOp>())
      for (BlockArgument argument : function.getArguments())
        if (Operation *origin =
                llvm::all_of(argument.getUses(), isPassedOn) ? nullptr : origins.lookup(argument))
          sunk.emplace_back(argument, origin);
    for (auto [argument, origin] : sunk) {
      Value copy = OpBuilder::atBlockBegin(argument.getOwner()).clone(*origin)->getResult(0);
      for (OpOperand &use : llvm::make_early_inc_range(argument.getUses())) {
        // Only `tf` ops accept a type that says more than the argument's did.
        OpBuilder builder(use.getOwner());
        use.set(tf::isTfOp(use.getOwner())
                    ? copy
                    : castTo(builder, copy.getLoc(), copy, argument.getType()).front());
      }
    }
  }
};

} // namespace

} // namespace skerry::tfrt
