#include "analysis/resource_aliases.h"

#include "analysis/op_effects.h"
#include "dialects/tf/control_flow.h"
#include "dialects/tf/variables.h"
#include "dialects/tf_device/ops.h"
#include "dialects/tf_executor/ops.h"

namespace skerry {

/// How handles flow through one function.
class ResourceAliases::Flow {
public:
  explicit Flow(ResourceAliases &aliases) : aliases(aliases) {}

  void addArguments(FuncOp function) {
    for (BlockArgument argument : llvm::make_filter_range(function.getArguments(), isResource)) {
      Attribute unique = function.getArgAttr(argument.getArgNumber(), "tf._resource_arg_unique_id");
      seed(argument, unique ? aliases.idOf(ArrayAttr::get(function.getContext(),
                                                          {function.getSymNameAttr(), unique}))
                            : ++aliases.lastId);
    }
  }

  void add(Operation *op) {
    for (OpOperand &use : op->getOpOperands())
      if (isResource(use.get()))
        for (Value target : findLocalTargets(use))
          connect(use.get(), target);

    if (auto sink = dyn_cast<tf_executor::NextIterationSinkOp>(op))
      return connect(sink.getInput(), sink.getToken().getDefiningOp()->getResult(0));
    if (op->getNumRegions() > 0 && onlyRunsRegions(op))
      return addParallelRegions(op);
    if (llvm::none_of(op->getResults(), isResource) || copiesHandles(op) ||
        isa<tf_executor::NextIterationSourceOp>(op))
      return;
    if (isa<tf::TPUReplicatedInputOp, tf::TPUPartitionedInputOp, tf::TPUPartitionedInputV2Op>(op) ||
        isa_and_present<tf_executor::TfExecutorDialect>(op->getDialect())) {
      for (Value operand : op->getOperands())
        for (Value result : op->getResults())
          connect(operand, result);
      return;
    }
    for (OpResult result : llvm::make_filter_range(op->getResults(), isResource))
      if (!addCallResult(result))
        seed(result, findOrigin(op));
  }

  /// Gives each handle the resources of all that flow into it.
  void propagate() {
    for (auto &[source, targets] : edges)
      if (!reached.contains(source))
        seed(source, kUnknownResource);
    while (!pending.empty()) {
      auto [handle, id] = pending.pop_back_val();
      Ids &known = aliases.ids[handle];
      auto *place = llvm::lower_bound(known, id);
      if (place != known.end() && *place == id)
        continue;
      known.insert(place, id);
      if (auto targets = edges.find(handle); targets != edges.end())
        for (Value target : targets->second)
          pending.emplace_back(target, id);
    }
  }

private:
  void seed(Value handle, ResourceId id) {
    reached.insert(handle);
    pending.emplace_back(handle, id);
  }

  void connect(Value from, Value to) {
    if (!isResource(from) || !isResource(to))
      return;
    edges[from].push_back(to);
    reached.insert(to);
  }

  void connect(ValueRange from, ValueRange to) {
    for (auto [source, target] : llvm::zip(from, to))
      connect(source, target);
  }

  void addParallelRegions(Operation *op) {
    if (auto replicate = dyn_cast<tf_device::ReplicateOp>(op)) {
      for (BlockArgument argument : replicate.getBody()->getArguments())
        for (OpOperand &operand : replicate.getOperandsFor(argument))
          connect(operand.get(), argument);
      for (OpResult result : op->getResults())
        connect(replicate.getBody()->back().getOperand(result.getResultNumber() / replicate.getN()),
                result);
    } else if (auto parallel = dyn_cast<tf_device::ParallelExecuteOp>(op)) {
      for (auto [index, region] : llvm::enumerate(op->getRegions()))
        connect(tf::yieldOf(region)->getOperands(), parallel.getRegionOutputs(index));
    }
  }

  /// Fails if `result` may be other than an operand of its op.
  bool addCallResult(OpResult result) {
    Operation *op = result.getOwner();
    SmallVector<CallSite, 2> sites = findCallSites(op, aliases.symbols);
    bool isLoop = isa<tf::WhileOp>(op);
    if (isLoop)
      connect(op->getOperand(result.getResultNumber()), result);
    for (const CallSite &site : sites) {
      if (!site.givesResults)
        continue;
      auto positions = aliases.findPassedArguments(site.function, result.getResultNumber());
      if (!positions)
        return false;
      for (unsigned position : *positions)
        connect(isLoop ? op->getResult(position) : site.arguments()[position], result);
    }
    return !sites.empty();
  }

  ResourceId findOrigin(Operation *op) {
    const OpEffects *facts = OpEffects::of(op);
    Builder builder(op);
    if (facts && !facts->refersTo.empty())
      return aliases.idOf(builder.getStringAttr(facts->refersTo));
    if (!facts || !facts->allocates)
      return kUnknownResource;
    return tf::hasSharedName(op) ? aliases.idOfName(op) : ++aliases.lastId;
  }

  ResourceAliases &aliases;
  DenseMap<Value, SmallVector<Value, 2>> edges;
  DenseSet<Value> reached;
  SmallVector<std::pair<Value, ResourceId>> pending;
};

void ResourceAliases::analyse(FuncOp root) {
  if (!root)
    return;
  for (FuncOp function : orderCalleesFirst(root, symbols, analysed)) {
    Flow flow(*this);
    flow.addArguments(function);
    function.getBody().walk([&](Operation *op) { flow.add(op); });
    flow.propagate();
  }
}

std::optional<SmallVector<unsigned>> ResourceAliases::findPassedArguments(FuncOp function,
                                                                          unsigned result) {
  if (!function.getBody().hasOneBlock())
    return std::nullopt;
  Value returned = function.front().back().getOperand(result);
  if (isUnknown(returned))
    return std::nullopt;
  SmallVector<unsigned> positions;
  llvm::SmallDenseSet<ResourceId> passed;
  for (BlockArgument argument : llvm::make_filter_range(function.getArguments(), isResource)) {
    if (mayAlias(argument, returned)) {
      positions.push_back(argument.getArgNumber());
      passed.insert_range(idsOf(argument));
    }
  }
  return passed.size() == idsOf(returned).size() ? std::optional(positions) : std::nullopt;
}

ArrayRef<ResourceId> ResourceAliases::idsOf(Value handle) {
  analyse(handle.getParentRegion()->getParentOfType<FuncOp>());
  auto found = ids.find(handle);
  return found == ids.end() ? ArrayRef(kUnknownResource) : found->second;
}

bool ResourceAliases::mayAlias(Value left, Value right) {
  return isUnknown(left) || isUnknown(right) || llvm::any_of(idsOf(left), [&](ResourceId id) {
           return llvm::binary_search(idsOf(right), id);
         });
}

ResourceId ResourceAliases::idOf(Attribute key) {
  auto [entry, isNew] = idsByKey.try_emplace(key, lastId + 1);
  lastId += isNew;
  return entry->second;
}

ResourceId ResourceAliases::idOfName(StringAttr container, Attribute sharedName) {
  return idOf(ArrayAttr::get(container.getContext(), {container, sharedName}));
}

ResourceId ResourceAliases::idOfName(Operation *op) {
  auto container = op->getAttrOfType<StringAttr>("container");
  return idOfName(container ? container : StringAttr::get(op->getContext()),
                  op->getAttr("shared_name"));
}

} // namespace skerry
