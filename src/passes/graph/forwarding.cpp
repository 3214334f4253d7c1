#include "passes/graph/forwarding.h"

#include "analysis/handle_flow.h"
#include "dialects/tf/control_flow.h"

namespace skerry::graph {

using namespace tf;

namespace {

/// Follows a resource backwards, into a callee and out again at the same call.
class Tracer {
public:
  Value trace(Value handle) {
    Value origin = handle;
    while (!origins.contains(origin)) {
      auto result = dyn_cast<OpResult>(origin);
      if (!result || !active.insert(result.getOwner()).second)
        break;
      Value earlier = stepBack(result);
      active.erase(result.getOwner());
      if (!earlier)
        break;
      origin = earlier;
    }
    origin = origins.lookup_or(origin, origin);
    return origins[handle] = origin;
  }

private:
  Value stepBack(OpResult result) {
    Operation *op = result.getOwner();
    unsigned position = result.getResultNumber();
    if (copiesHandles(op))
      return op->getOperand(position);
    if (isLoop(op)) {
      Value next = trace(yieldOf(bodyOf(op))->getOperand(position)),
            initial = op->getOperand(position);
      return next == bodyOf(op).getArgument(position) || next == trace(initial) ? initial : nullptr;
    }

    SmallVector<Value, 2> alternatives;
    if (isBranching(op))
      for (Region &branch : op->getRegions()) {
        Value yielded = trace(yieldOf(branch)->getOperand(position));
        alternatives.push_back(op->isAncestor(yielded.getParentBlock()->getParentOp()) ? nullptr
                                                                                       : yielded);
      }
    for (const CallSite &site : findCallSites(op, symbols))
      if (site.givesResults)
        alternatives.push_back(traceThrough(site, position));
    return !alternatives.empty() && llvm::all_equal(alternatives) ? alternatives.front() : nullptr;
  }

  Value traceThrough(CallSite site, unsigned position) {
    Block &block = site.function.front();
    if (!isa<func::ReturnOp>(block.back()))
      return nullptr;
    auto argument = dyn_cast<BlockArgument>(trace(block.back().getOperand(position)));
    if (!argument || (isa<WhileOp>(site.op) && argument.getArgNumber() != position))
      return nullptr;
    return trace(site.arguments()[argument.getArgNumber()]);
  }

  SymbolTableCollection symbols;
  DenseMap<Value, Value> origins;
  DenseSet<Operation *> active; // ends the descent into a recursive function
};

} // namespace

Value findForwardedResource(OpResult result) {
  Value origin = Tracer().trace(result);
  return origin == result ? nullptr : origin;
}

void forwardResources(Operation *scope) {
  Tracer tracer;
  SmallVector<std::pair<Value, Value>> replacements;
  llvm::SetVector<Operation *> copies;
  scope->walk<WalkOrder::PreOrder>([&](Operation *op) {
    for (OpResult result : op->getResults()) {
      Value origin = isResource(result) ? tracer.trace(result) : result;
      if (origin == result)
        continue;
      replacements.emplace_back(result, origin);
      if (copiesHandles(op))
        copies.insert(op);
      if (!isLoop(op))
        continue;
      for (Region &region : op->getRegions())
        replacements.emplace_back(region.getArgument(result.getResultNumber()), origin);
      Operation *verdict = yieldOf(conditionOf(op));
      verdict->eraseOperands(1, verdict->getNumOperands() - 1);
    }
  });
  // Backwards, since an origin in a loop may be an argument that is replaced in turn.
  for (auto [handle, origin] : llvm::reverse(replacements))
    handle.replaceAllUsesWith(origin);
  for (Operation *copy : copies)
    if (copy->use_empty())
      copy->erase();
}

} // namespace skerry::graph
