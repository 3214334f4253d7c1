// Turns TF1's loop frames into `WhileRegion`s. For each carried value a TF1 loop has
//
//   Enter -> Merge -> Switch -> (false) Exit
//              ^        `-----> (true) the body -> NextIteration -> back to the Merge
//
// and all its Switches share the predicate LoopCond.
#include "dialects/tf/control_flow.h"
#include "prepare/control_flow/executor_regions.h"

#include "llvm/ADT/MapVector.h"
#include "mlir/IR/IRMapping.h"

namespace skerry::prepare {
namespace {

using namespace tf_executor;

/// The outermost frame that a node is in, and how many frames are around it.
struct Place {
  StringAttr frame;
  int depth = 0;
};

struct Carried {
  MergeOp merge;
  EnterOp enter;
  NextIterationSinkOp sink;
  SmallVector<SwitchOp, 1> switches;
};

class LoopBuilder {
public:
  LoopBuilder(ArrayRef<Operation *> nodes, const DenseMap<Operation *, Place> &places)
      : nodes(nodes), places(places) {}

  LogicalResult run() {
    if (failed(findParts()))
      return failure();
    SmallVector<Value> initial;
    SmallVector<Type> types;
    for (Carried &value : carried) {
      initial.push_back(value.enter.getOutput());
      types.push_back(getCarriedType(value.merge.getOutput().getType()));
    }
    OpBuilder builder(nodes.back()), detached(builder.getContext());
    loop = tf::createControlFlow(detached, condition.getLoc(), tf::WhileRegionOp::spec(), types,
                                 initial);
    island = wrapInIsland(builder, loop, {});
    splitNodes();
    for (EnterOp enter : enters)
      replaceByCopy(enter, enter.getData());
    return checkEffectsRunOnce();
  }

private:
  bool isOwn(Operation *node) const { return places.lookup(node).depth == 1; }

  LogicalResult findParts() {
    for (Operation *node :
         llvm::make_filter_range(nodes, [&](Operation *node) { return isOwn(node); })) {
      if (auto enter = dyn_cast<EnterOp>(node))
        enters.push_back(enter);
      if (isa<LoopCondOp>(node) && std::exchange(condition, cast<LoopCondOp>(node)))
        return refuseUnstructured(node);
      if (auto merge = dyn_cast<MergeOp>(node); merge && failed(addCarried(merge)))
        return refuseUnstructured(node);
    }
    if (!condition)
      return refuseUnstructured(nodes.front());
    for (Operation *user : condition.getOutput().getUsers()) {
      auto choice = dyn_cast<SwitchOp>(user);
      auto position = choice ? positions.find(choice.getData()) : positions.end();
      if (position == positions.end() ||
          !llvm::all_of(choice.getFalseOutput().getUsers(), llvm::IsaPred<ExitOp>))
        return refuseUnstructured(user);
      carried[position->second].switches.push_back(choice);
    }
    for (Operation *node : nodes)
      if (auto exit = dyn_cast<ExitOp>(node); exit && isOwn(exit) && !findExited(exit))
        return refuseUnstructured(node);
    return success();
  }

  /// A Merge without a back edge belongs to a conditional.
  LogicalResult addCarried(MergeOp merge) {
    Carried value{merge};
    for (Value input : getDataOperands(merge)) {
      if (auto source = input.getDefiningOp<NextIterationSourceOp>())
        value.sink = cast<NextIterationSinkOp>(*source.getToken().user_begin());
      else
        value.enter = input.getDefiningOp<EnterOp>();
    }
    if (!value.sink)
      return success();
    positions[merge.getOutput()] = carried.size();
    carried.push_back(value);
    return success(value.enter && getDataOperands(merge).size() == 2 &&
                   merge.getValueIndex().use_empty());
  }

  /// The position of the carried value that leaves through `exit`.
  std::optional<unsigned> findExited(ExitOp exit) {
    auto choice = exit.getData().getDefiningOp<SwitchOp>();
    if (!choice || exit.getData() != choice.getFalseOutput() ||
        choice.getPredicate() != condition.getOutput() || !positions.contains(choice.getData()))
      return std::nullopt;
    return positions.at(choice.getData());
  }

  /// The nodes before the Switches compute the condition. The body may use their values too, so it
  /// starts with a copy of them, and each region then drops what it does not need.
  void splitNodes() {
    SmallVector<Value> next, controls;
    for (Carried &value : carried) {
      next.push_back(value.sink.getInput());
      llvm::append_range(controls, value.sink.getControlInputs());
    }
    GraphOp body = createGraph(tf::bodyOf(loop), next, controls);
    GraphOp test = createGraph(tf::conditionOf(loop), condition.getOutput());
    SmallVector<std::pair<ExitOp, Value>> exits;
    for (Operation *node : nodes)
      if (auto exit = dyn_cast<ExitOp>(node); exit && isOwn(exit))
        exits.emplace_back(exit, island->getResult(findExited(exit).value_or(0)));
    SmallVector<Operation *> inner(llvm::make_filter_range(
        nodes, [&](Operation *node) { return !isOwn(node) || !isa<EnterOp, ExitOp>(node); }));
    for (auto [exit, result] : exits) {
      exit.getControlInputsMutable().clear();
      replaceByCopy(exit, result);
    }

    IRMapping copies;
    OpBuilder builder(test.getBody()->getTerminator());
    for (Operation *node : inner) {
      moveInto(body, node);
      builder.clone(*node, copies);
    }
    test.getBody()->getTerminator()->setOperand(0, copies.lookup(condition.getOutput()));
    auto connect = [&](GraphOp graph, auto inGraph) {
      replaceByCopy(inGraph(condition), inGraph(condition)->getOperand(0));
      for (auto [value, argument] : llvm::zip(carried, graph->getParentRegion()->getArguments())) {
        for (SwitchOp choice : value.switches)
          replaceByCopy(inGraph(choice), argument);
        replaceByCopy(inGraph(value.merge), argument);
      }
      prune(graph);
    };
    connect(test, [&](Operation *node) { return copies.lookup(node); });
    connect(body, [](Operation *node) { return node; });
  }

  LogicalResult checkEffectsRunOnce() {
    auto hasEffects = [](TableOp op) {
      return op.getSpec().has(OpSpec::Stateful) && !op.getSpec().has(OpSpec::Removable);
    };
    DenseSet<Location> inCondition;
    tf::conditionOf(loop).walk([&](TableOp op) {
      if (hasEffects(op))
        inCondition.insert(op.getLoc());
    });
    WalkResult result = tf::bodyOf(loop).walk([&](TableOp op) -> WalkResult {
      bool runsTwice = hasEffects(op) && inCondition.contains(op.getLoc());
      return runsTwice ? refuseUnstructured(op) : success();
    });
    return failure(result.wasInterrupted());
  }

  ArrayRef<Operation *> nodes;
  const DenseMap<Operation *, Place> &places;
  SmallVector<EnterOp> enters;
  SmallVector<Carried> carried;
  DenseMap<Value, unsigned> positions; // among the carried values, by the output of the Merge
  LoopCondOp condition;
  Operation *loop = nullptr, *island = nullptr;
};

/// The place of `node`, from those of its inputs; nothing if they disagree.
std::optional<Place> findPlace(Operation *node, const DenseMap<Operation *, Place> &places) {
  std::optional<Place> found;
  for (Value input : getInputs(node)) {
    Operation *source = input.getDefiningOp();
    if (!source || source->getBlock() != node->getBlock() || isa<NextIterationSourceOp>(source))
      continue;
    Place place = places.lookup(source);
    if (isa<ExitOp>(source) && --place.depth == 0)
      place.frame = nullptr;
    if (found && (found->frame != place.frame || found->depth != place.depth))
      return std::nullopt;
    found = place;
  }
  Place place = found.value_or(Place());
  if (auto enter = dyn_cast<EnterOp>(node))
    place = {place.frame ? place.frame : enter.getFrameNameAttr(), place.depth + 1};
  if (place.depth <= 0 && isa<ExitOp, LoopCondOp, NextIterationSinkOp>(node))
    return std::nullopt;
  return place;
}

} // namespace

LogicalResult structureLoops(GraphOp graph) {
  DenseMap<Operation *, Place> places;
  llvm::MapVector<StringAttr, SmallVector<Operation *>> frames;
  for (Operation &node : *graph.getBody()) {
    std::optional<Place> place = findPlace(&node, places);
    if (!place || (place->frame && isa<FetchOp>(node)))
      return refuseUnstructured(isa<FetchOp>(node) ? frames.back().second.back() : &node);
    if (!place->frame)
      continue;
    // A back edge has no inputs that tell its place, so it goes where its Merge is.
    for (Value input : node.getOperands())
      if (auto source = input.getDefiningOp<NextIterationSourceOp>();
          source && places.try_emplace(source, *place).second)
        frames[place->frame].push_back(source);
    places[&node] = *place;
    frames[place->frame].push_back(&node);
  }
  for (auto &[name, nodes] : frames)
    if (failed(LoopBuilder(nodes, places).run()))
      return failure();
  return success();
}

} // namespace skerry::prepare
