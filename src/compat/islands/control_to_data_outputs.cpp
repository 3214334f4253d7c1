// A control output of a loop's body makes each iteration wait for all of the one before. A token
// that the loop carries for each set of resources orders only the ops that use them.
#include "analysis/side_effects.h"
#include "compat/islands/passes.h"
#include "dialects/tf/variables.h"
#include "dialects/tf_device/device_name.h"
#include "dialects/tf_executor/islands.h"

#include "llvm/ADT/EquivalenceClasses.h"

namespace skerry::compat {

#define GEN_PASS_DEF_CONTROLTODATAOUTPUTS
#include "compat/islands/passes.h.inc"

namespace {

using namespace tf_executor;

/// A loop's functions, with all the ops that run them.
struct Loop {
  FuncOp body, condition;
  SmallVector<Operation *> callers;
  SmallVector<SmallVector<IslandOp>> chains; // the ops of the body that share resources
};

bool isNoOp(Operation *node) {
  auto island = dyn_cast_if_present<IslandOp>(node);
  return island && isa_and_present<tf::NoOp>(getWrappedOp(island));
}

class ChainFinder {
public:
  ChainFinder(ModuleOp module, bool splitsByDevice)
      : effects(module), users(symbols, module), splitsByDevice(splitsByDevice) {}

  std::optional<Loop> find(FuncOp body) {
    GraphOp graph = getSoleGraph(body);
    ArrayRef<Operation *> callers = users.getUsers(body);
    if (!graph || callers.empty() || !isa<tf::WhileOp>(callers.front()) ||
        llvm::none_of(graph.getBody()->back().getOperands(), isControl))
      return std::nullopt;
    Loop loop = {body, lookup(callers.front(), "cond"), SmallVector<Operation *>(callers)};
    auto runsLoop = [&](Operation *op) {
      auto island = dyn_cast<IslandOp>(op->getParentOp());
      return isa<tf::WhileOp>(op) && island && getWrappedOp(island) && lookup(op, "body") == body &&
             lookup(op, "cond") == loop.condition;
    };
    // The condition would no longer wait for the effects of the body.
    auto isUsedResource = [](Value argument) {
      return isResource(argument) && !argument.use_empty();
    };
    if (!loop.condition || loop.condition == body || loop.condition.isExternal() ||
        !llvm::all_of(callers, runsLoop) ||
        !llvm::all_of(users.getUsers(loop.condition), runsLoop) ||
        llvm::any_of(loop.condition.getArguments(), isUsedResource) ||
        failed(findChains(graph, loop)))
      return std::nullopt;
    return loop;
  }

private:
  FuncOp lookup(Operation *op, StringRef role) {
    return symbols.lookupNearestSymbolFrom<FuncOp>(op, op->getAttrOfType<SymbolRefAttr>(role));
  }

  /// Whether `handle` stands for a variable on each device, in every run of the loop.
  static bool isComposite(Value handle, const Loop &loop) {
    auto argument = dyn_cast<BlockArgument>(handle);
    return argument && llvm::all_of(loop.callers, [&](Operation *caller) {
             auto outer = dyn_cast<BlockArgument>(caller->getOperand(argument.getArgNumber()));
             auto function = outer ? dyn_cast<FuncOp>(outer.getOwner()->getParentOp()) : nullptr;
             return function && function.getArgAttr(outer.getArgNumber(), "tf._composite_device");
           });
  }

  SmallVector<ResourceId> findResources(Operation *op, const Loop &loop) {
    auto resources = llvm::map_to_vector(effects.accessesOf(op),
                                         [](const Access &access) { return access.resource; });
    auto handles = llvm::filter_to_vector(op->getOperands(), isResource);
    if (splitsByDevice && !resources.empty() && resources.front() != kUnknownResource &&
        !handles.empty() && !tf_device::deviceOf(op).empty() &&
        llvm::all_of(handles, [&](Value handle) { return isComposite(handle, loop); }))
      return {effects.getAliases().idOf(op->getAttr("device"))};
    // As for the loop itself, only the body of an inner loop counts.
    FuncOp inner = isa<tf::WhileOp>(op) ? lookup(op, "body") : nullptr;
    if (GraphOp graph = inner ? getSoleGraph(inner) : nullptr)
      if (llvm::none_of(effects.accessesOf(graph),
                        [](const Access &access) { return access.resource == kUnknownResource; }))
        llvm::erase(resources, kUnknownResource);
    return resources;
  }

  /// The resources that each iteration makes for itself.
  DenseSet<ResourceId> findTemporaries(GraphOp graph) {
    DenseSet<ResourceId> temporaries;
    graph.walk([&](Operation *op) {
      const OpEffects *facts = OpEffects::of(op);
      if (facts && facts->allocates && !tf::isVariable(op) && !op->hasAttr("shared_name"))
        temporaries.insert_range(effects.getAliases().idsOf(op->getResult(0)));
    });
    for (Value result : llvm::make_filter_range(graph.getResults(), isResource))
      for (ResourceId resource : effects.getAliases().idsOf(result))
        temporaries.erase(resource);
    return temporaries;
  }

  LogicalResult findChains(GraphOp graph, Loop &loop) {
    DenseSet<ResourceId> temporaries = findTemporaries(graph);
    llvm::EquivalenceClasses<ResourceId> shared;
    SmallVector<std::pair<IslandOp, ResourceId>> accessors;
    for (Operation &node : graph.getBody()->without_terminator()) {
      auto island = dyn_cast<IslandOp>(node);
      Operation *op = island ? getWrappedOp(island) : nullptr;
      if (!op)
        return failure();
      SmallVector<ResourceId> resources = findResources(op, loop);
      if (llvm::is_contained(resources, kUnknownResource))
        return failure();
      llvm::erase_if(resources,
                     [&](ResourceId resource) { return temporaries.contains(resource); });
      for (ResourceId resource : resources)
        shared.unionSets(resources.front(), resource);
      if (!resources.empty())
        accessors.emplace_back(island, resources.front());
    }
    llvm::MapVector<ResourceId, SmallVector<IslandOp>> chains;
    for (auto [island, resource] : accessors)
      chains[shared.getLeaderValue(resource)].push_back(island);
    llvm::append_range(loop.chains, llvm::make_second_range(chains));
    return success();
  }

  SideEffects effects;
  SymbolTableCollection symbols;
  SymbolUserMap users;
  bool splitsByDevice;
};

/// Drops the control edges of `fetch` and the barriers behind them. Returns the nodes that ran.
DenseSet<Operation *> removeBarrier(Operation *fetch) {
  DenseSet<Operation *> ran = {fetch};
  for (Operation &node : llvm::reverse(*fetch->getBlock()))
    if (ran.contains(&node))
      for (Value input : getInputs(&node))
        ran.insert(input.getDefiningOp());
  fetch->setOperands(SmallVector<Value>(getDataOperands(fetch)));
  for (Operation &node : llvm::make_early_inc_range(llvm::reverse(*fetch->getBlock())))
    if (isNoOp(&node) && node.use_empty())
      node.erase();
  return ran;
}

/// The controls of the last of the nodes in `chain` that `ran`.
SmallVector<Value> findEnds(ArrayRef<IslandOp> chain, const DenseSet<Operation *> &ran) {
  SetVector<Operation *> awaited;
  auto addAwaited = [&](Operation *node) {
    for (Value control : node->getOperands())
      awaited.insert(control.getDefiningOp());
  };
  auto running =
      llvm::filter_to_vector(chain, [&](IslandOp island) { return ran.contains(island); });
  llvm::for_each(running, addAwaited);
  for (size_t index = 0; index < awaited.size(); ++index)
    if (isNoOp(awaited[index]))
      addAwaited(awaited[index]);
  llvm::erase_if(running, [&](IslandOp island) { return awaited.contains(island); });
  return llvm::map_to_vector(running, getControl);
}

Operation *createIdentity(OpBuilder &builder, Value token, ValueRange controls) {
  OpBuilder detached(builder.getContext());
  return wrapInIsland(builder,
                      tf::create<tf::IdentityOp>(detached, token.getLoc(), token.getType(), token),
                      controls);
}

/// Replaces `op` by one that also has the `added` results, after the first `position`.
Operation *insertResults(Operation *op, unsigned position, TypeRange added) {
  SmallVector<Type> types(op->getResultTypes());
  types.insert(types.begin() + position, added.begin(), added.end());
  OperationState state(op->getLoc(), op->getName(), op->getOperands(), types,
                       op->getAttrDictionary().getValue());
  for (Region &region : op->getRegions())
    state.addRegion()->takeBody(region);
  Operation *wider = OpBuilder(op).create(state);
  for (auto [index, result] : llvm::enumerate(op->getResults()))
    result.replaceAllUsesWith(wider->getResult(index < position ? index : index + added.size()));
  op->erase();
  return wider;
}

/// Makes `op` give the `added` results too, and the terminator after it pass them on.
void passOn(Operation *op, TypeRange added) {
  Operation *wider = insertResults(op, op->getNumResults(), added), *end = wider->getNextNode();
  end->insertOperands(end->getNumOperands(), wider->getResults().take_back(added.size()));
}

void rewriteFunctions(Loop &loop, TypeRange tokens) {
  for (FuncOp function : {loop.body, loop.condition}) {
    function->removeAttr("tf._input_shapes");
    for (Type token : tokens)
      (void)function.insertArgument(function.getNumArguments(), token, nullptr, function.getLoc());
  }
  GraphOp graph = getSoleGraph(loop.body);
  Operation *fetch = graph.getBody()->getTerminator();
  DenseSet<Operation *> ran = removeBarrier(fetch);
  OpBuilder start = OpBuilder::atBlockBegin(graph.getBody()), end(fetch);
  for (auto [chain, token] :
       llvm::zip(loop.chains, loop.body.getArguments().take_back(tokens.size()))) {
    fetch->insertOperands(fetch->getNumOperands(),
                          createIdentity(end, token, findEnds(chain, ran))->getResult(0));
    Value begun = getControl(createIdentity(start, token, {}));
    for (IslandOp island : chain)
      addControlInputs(island, begun);
  }
  for (IslandOp island : graph.getOps<IslandOp>())
    if (ran.contains(island) && island->use_empty() && mustExecute(island))
      addControlInputs(fetch, island.getControl());
  passOn(graph, tokens);
  for (Type token : tokens)
    (void)loop.body.insertResult(loop.body.getNumResults(), token, nullptr);
}

void rewriteCaller(Operation *op, TypeRange tokens) {
  Operation *island = op->getParentOp();
  OpBuilder builder(island), detached(op->getContext());
  Value one = tf::createConstant(detached, op->getLoc(),
                                 DenseElementsAttr::get(cast<ShapedType>(tokens.front()), 1));
  if (Attribute device = op->getAttr("device"))
    one.getDefiningOp()->setAttr("device", device);
  Value token = wrapInIsland(builder, one.getDefiningOp(), {})->getResult(0);
  op->insertOperands(op->getNumOperands(), SmallVector<Value>(tokens.size(), token));
  insertResults(island, op->getNumResults(), tokens);
  passOn(op, tokens);
}

struct ControlToDataOutputs : impl::ControlToDataOutputsBase<ControlToDataOutputs> {
  using Base::Base;

  void runOnOperation() override {
    SmallVector<Loop, 0> loops;
    ChainFinder finder(getOperation(), splitsByDevice);
    for (FuncOp function : getOperation().getOps<FuncOp>())
      if (std::optional<Loop> loop = finder.find(function))
        loops.push_back(std::move(*loop));
    auto tokensOf = [&](const Loop &loop) {
      return SmallVector<Type>(loop.chains.size(),
                               RankedTensorType::get({}, IntegerType::get(&getContext(), 32)));
    };
    for (Loop &loop : loops)
      rewriteFunctions(loop, tokensOf(loop));
    // Last, since this replaces islands that may be in another loop's chains.
    for (Loop &loop : loops)
      if (!loop.chains.empty())
        for (Operation *caller : loop.callers)
          rewriteCaller(caller, tokensOf(loop));
  }
};

} // namespace

} // namespace skerry::compat
