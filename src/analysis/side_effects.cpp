#include "analysis/side_effects.h"

#include "analysis/call_sites.h"
#include "dialects/tf/ops.h"
#include "dialects/tf_executor/ops.h"
#include "dialects/tf_type/compatibility.h"

namespace skerry {

constexpr Access kAnything = {kUnknownResource, /*isWrite=*/true};

/// Leaves one access for each resource, which is a write if any is.
static void normalize(SmallVectorImpl<Access> &accesses) {
  llvm::sort(accesses, [](const Access &left, const Access &right) {
    return std::pair(left.resource, !left.isWrite) < std::pair(right.resource, !right.isWrite);
  });
  accesses.erase(
      llvm::unique(accesses, [](const Access &left,
                                const Access &right) { return left.resource == right.resource; }),
      accesses.end());
}

static bool endsExecution(Operation *op) {
  return isa<tf_executor::YieldOp, tf_executor::FetchOp>(op);
}

static Attribute getChannelKey(Operation *op, const OpEffects::Channel &channel) {
  Builder builder(op);
  SmallVector<NamedAttribute> key = {{channel.name, builder.getUnitAttr()}};
  for (StringRef name : channel.keys) {
    Attribute value = isa<TableOp>(op) ? TableOp(op).get<Attribute>(name) : Attribute();
    value = value ? value : op->getAttr(name);
    if (value && value != builder.getStringAttr(""))
      key.emplace_back(name, value);
  }
  return builder.getDictionaryAttr(key);
}

SideEffects::SideEffects(Operation *root) {
  root->walk([&](Block *block) {
    if (!isa<ModuleOp>(block->getParentOp()))
      analyse(*block);
  });
}

const SideEffects::Node &SideEffects::nodeOf(Operation *op) const {
  static const Node none;
  auto found = nodes.find(op);
  return found == nodes.end() ? none : found->second;
}

void SideEffects::analyse(Block &block) {
  AccessOrder order;
  for (Operation &op : block) {
    Accesses accesses = findAccesses(&op);
    if (accesses.empty())
      continue;
    normalize(accesses);
    SmallVector<Operation *, 1> predecessors = order.add(&op, accesses).takeVector();
    llvm::sort(predecessors,
               [](Operation *left, Operation *right) { return left->isBeforeInBlock(right); });
    for (Operation *predecessor : predecessors)
      nodes[predecessor].successors.push_back(&op);
    nodes[&op] = {std::move(accesses), std::move(predecessors), {}};
  }
}

SideEffects::Accesses SideEffects::findAccesses(Operation *op) {
  if (endsExecution(op))
    return {kAnything};
  if (onlyRunsRegions(op)) {
    Accesses accesses;
    for (Region &region : op->getRegions())
      for (Operation &inner : region.getOps())
        if (!endsExecution(&inner))
          llvm::append_range(accesses, accessesOf(&inner));
    return accesses;
  }
  Summary summary = describe(op);
  if (summary.hasLocalEffects)
    summary.accesses.push_back(kAnything);
  if (summary.usesArguments)
    addOperands(op, summary.accesses);
  return summary.accesses;
}

void SideEffects::addOperands(Operation *op, Accesses &accesses) {
  const OpEffects *facts = OpEffects::of(op);
  bool isWrite = !facts || facts->resources == OpEffects::Write;
  for (Value handle : llvm::make_filter_range(op->getOperands(), isResource))
    for (ResourceId resource : aliases.idsOf(handle))
      accesses.push_back({resource, isWrite});
}

/// The effects of `op` itself, where its operands count as arguments.
SideEffects::Summary SideEffects::describe(Operation *op) {
  if (onlyRunsRegions(op) || isa_and_present<tf_executor::TfExecutorDialect>(op->getDialect()))
    return {};
  if (isStateless(op)) // but it reads the TF1 variables that it is given
    return llvm::any_of(op->getOperandTypes(), isRefType)
               ? Summary{{{kUnknownResource, /*isWrite=*/false}}}
               : Summary();
  Summary summary;
  if (onlyRunsFunctions(op)) {
    forEachNamedFunction(op, symbols, [&](FuncOp callee) {
      Summary inner = summaryOf(callee);
      summary.accesses.append(inner.accesses);
      summary.usesArguments |= inner.usesArguments;
      summary.hasLocalEffects |=
          inner.hasLocalEffects && isa<tf::IfOp, tf::CaseOp, tf::WhileOp>(op);
    });
    return summary;
  }
  const OpEffects *facts = OpEffects::of(op);
  if (!facts)
    return {{kAnything}};
  summary.usesArguments = !facts->unordered && llvm::any_of(op->getOperands(), isResource);
  summary.hasLocalEffects = facts->local;
  if (facts->channel && !(facts->takesOrderingTokens && summary.usesArguments))
    summary.accesses.push_back({aliases.idOf(getChannelKey(op, *facts->channel)),
                                facts->channel->isWritten, facts->isolated});
  return summary;
}

SideEffects::Summary SideEffects::summaryOf(FuncOp callee) {
  for (FuncOp function : orderCalleesFirst(callee, symbols, summarized))
    if (!function.isExternal())
      summaries.try_emplace(function, summarize(function));
  // A recursive call finds no entry yet.
  return summaries.lookup_or(callee, Summary{{kAnything}});
}

SideEffects::Summary SideEffects::summarize(FuncOp function) {
  DenseSet<ResourceId> arguments;
  for (Value argument : llvm::make_filter_range(function.getArguments(), isResource))
    arguments.insert_range(aliases.idsOf(argument));
  Summary summary;
  function.getBody().walk([&](Operation *op) {
    Summary inner = describe(op);
    summary.accesses.append(inner.accesses);
    summary.hasLocalEffects |= inner.hasLocalEffects;
    if (!inner.usesArguments)
      return;
    Accesses handles;
    addOperands(op, handles);
    for (const Access &access : handles) {
      if (arguments.contains(access.resource))
        summary.usesArguments = true;
      else // the caller may hold the same variable as an argument
        summary.accesses.push_back({kUnknownResource, access.isWrite});
    }
  });
  normalize(summary.accesses);
  return summary;
}

SmallVector<Operation *> SideEffects::sinksOf(Block &block) const {
  return llvm::filter_to_vector(llvm::make_pointer_range(block), [&](Operation *op) {
    return !accessesOf(op).empty() && successorsOf(op).empty();
  });
}

bool SideEffects::conflict(Operation *left, Operation *right) const {
  return llvm::any_of(accessesOf(left), [&](const Access &one) {
    return llvm::any_of(accessesOf(right),
                        [&](const Access &other) { return one.conflictsWith(other); });
  });
}

} // namespace skerry
