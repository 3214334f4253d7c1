// A function that makes its own constants and handles can have them hoisted, and need not batch
// them.
#include "analysis/call_sites.h"
#include "dialects/tf/ops.h"
#include "passes/control/conversion.h"
#include "passes/serving/passes.h"
#include "passes/serving/written_resources.h"

namespace skerry::serving {

#define GEN_PASS_DEF_SINKINVARIANTS
#include "passes/serving/passes.h.inc"

namespace {

class Origins {
public:
  explicit Origins(ModuleOp module) : callers(module) {}

  /// The constant or handle that `value` is in every call of its function, or null.
  Operation *find(Value value) {
    if (Operation *op = value.getDefiningOp())
      return isa<tf::ConstOp>(op) || isNamedHandle(op) ? op : nullptr;
    if (auto [known, isNew] = origins.try_emplace(value); !isNew)
      return known->second;
    auto function = dyn_cast<FuncOp>(value.getParentBlock()->getParentOp());
    if (!function || !value.getParentBlock()->isEntryBlock() || function.isPublic() ||
        !callers.areAllKnown(function))
      return nullptr;
    auto passed = llvm::map_to_vector(callers.of(function), [&](const CallSite &site) {
      return isa<tf::WhileOp>(site.op)
                 ? nullptr
                 : find(site.arguments()[cast<BlockArgument>(value).getArgNumber()]);
    });
    return origins[value] = !passed.empty() && llvm::all_equal(passed) ? passed.front() : nullptr;
  }

private:
  Callers callers;
  DenseMap<Value, Operation *> origins;
};

struct SinkInvariants : impl::SinkInvariantsBase<SinkInvariants> {
  using Base::Base;

  void runOnOperation() override {
    Origins origins(getOperation());
    SymbolTableCollection symbols;
    auto isPassedOn = [&](OpOperand &use) {
      auto sites = findCallSites(use.getOwner(), symbols);
      return !sites.empty() && use.getOperandNumber() >= sites.front().firstArgument;
    };
    SmallVector<std::pair<BlockArgument, Operation *>> sunk;
    for (FuncOp function : getOperation().getOps<FuncOp>())
      for (BlockArgument argument : function.getArguments())
        if (Operation *origin =
                llvm::all_of(argument.getUses(), isPassedOn) ? nullptr : origins.find(argument))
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

} // namespace skerry::serving
