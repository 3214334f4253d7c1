// Turns TF1's conditionals into `IfRegion`s. A TF1 conditional sends each value that it uses
// through a Switch, computes on the live side only, and joins the two sides in a Merge for each
// result.
#include "dialects/tf/control_flow.h"
#include "dialects/tf_type/compatibility.h"
#include "prepare/control_flow/executor_regions.h"

#include "llvm/ADT/EquivalenceClasses.h"
#include "llvm/ADT/MapVector.h"

namespace skerry::prepare {
namespace {

using namespace tf_executor;

/// Under which side of the outermost conditional a value is live, and how many enclose it.
struct Side {
  Value predicate;
  bool isTrue = false;
  int depth = 0;
};

/// The value that `predicate` is a copy of. One conditional's Switches use different copies.
Value findOriginal(Value predicate) {
  while (auto island = predicate.getDefiningOp<IslandOp>()) {
    auto copy = dyn_cast<tf::IdentityOp>(island.getBody()->front());
    if (!copy || copy->getNextNode() != island.getBody()->getTerminator() ||
        isRefType(copy.getInput().getType()))
      break;
    predicate = copy.getInput();
  }
  return predicate;
}

class ConditionalFinder {
public:
  LogicalResult run(GraphOp graph) {
    for (Operation &node : *graph.getBody())
      if (failed(place(&node)))
        return refuseUnstructured(!isa<FetchOp>(node) ? &node
                                  : members.empty()   ? outermost.back().getOperation()
                                                      : members.back());

    // Two conditionals may share a predicate, so it is the edges that say which nodes go together.
    llvm::MapVector<Operation *, SmallVector<Operation *>> groups;
    for (Operation *member : members)
      groups[connected.getLeaderValue(member)].push_back(member);
    for (auto &[leader, group] : groups)
      if (failed(build(group)))
        return failure();
    for (auto [join, result] : finished)
      replaceByCopy(join, result);
    for (SwitchOp choice : outermost)
      replaceByCopy(choice, choice.getData());
    return success();
  }

private:
  Side sideOf(Value value) const {
    Side side = sides.lookup(value.getDefiningOp());
    if (auto choice = value.getDefiningOp<SwitchOp>(); choice && !isControl(value)) {
      if (side.depth == 0)
        return {findOriginal(choice.getPredicate()), value == choice.getTrueOutput(), 1};
      ++side.depth;
    } else if (value.getDefiningOp<MergeOp>()) {
      --side.depth;
    }
    return side.depth > 0 ? side : Side();
  }

  LogicalResult place(Operation *node) {
    Side own;
    SmallVector<Value> inputs = getInputs(node);
    for (Value input : inputs)
      if (Side side = sideOf(input); side.depth > own.depth)
        own = side;
    if (own.depth == 0) {
      if (auto choice = dyn_cast<SwitchOp>(node))
        outermost.push_back(choice);
      return success(isa<IslandOp, SwitchOp, FetchOp>(node));
    }
    sides[node] = own;
    connected.insert(node);
    for (Value input : inputs) {
      Side side = sideOf(input);
      if (side.depth &&
          (side.predicate != own.predicate || (side.isTrue != own.isTrue && !isJoin(node))))
        return failure();
      if (side.depth && sides.contains(input.getDefiningOp()))
        connected.unionSets(node, input.getDefiningOp());
    }
    if (isa<FetchOp>(node))
      return failure();
    members.push_back(node);
    return success(!isJoin(node) || joinsBothSides(cast<MergeOp>(node)));
  }

  bool isJoin(Operation *node) const { return isa<MergeOp>(node) && sides.lookup(node).depth == 1; }

  bool joinsBothSides(MergeOp merge) const {
    if (merge->getNumOperands() != 2 || getDataOperands(merge).size() != 2 ||
        !merge.getValueIndex().use_empty())
      return false;
    Side first = sideOf(merge.getOperand(0)), second = sideOf(merge.getOperand(1));
    return first.depth == second.depth && first.isTrue != second.isTrue;
  }

  LogicalResult build(ArrayRef<Operation *> group) {
    SmallVector<Operation *> joins(
        llvm::make_filter_range(group, [&](Operation *node) { return isJoin(node); }));
    if (joins.empty())
      return refuseUnstructured(group.back());
    SmallVector<Type> types;
    SmallVector<Value> results[2]; // if true, and if false
    for (Operation *join : joins) {
      types.push_back(getCarriedType(join->getResult(0).getType()));
      for (Value input : join->getOperands())
        results[sideOf(input).isTrue ? 0 : 1].push_back(input);
    }
    OpBuilder builder(joins.front()), detached(builder.getContext());
    Operation *choice =
        tf::createControlFlow(detached, joins.front()->getLoc(), tf::IfRegionOp::spec(), types,
                              sides[joins.front()].predicate);
    Operation *island = wrapInIsland(builder, choice, {});
    GraphOp branches[] = {createGraph(choice->getRegion(0), results[0]),
                          createGraph(choice->getRegion(1), results[1])};
    for (Operation *node : group)
      if (!isJoin(node))
        moveInto(branches[sides[node].isTrue ? 0 : 1], node);
    for (auto [join, result] : llvm::zip(joins, island->getResults()))
      finished.emplace_back(join, result);
    return success();
  }

  DenseMap<Operation *, Side> sides; // of the nodes inside a conditional, and of its Merges
  SmallVector<Operation *> members;
  SmallVector<SwitchOp> outermost;
  SmallVector<std::pair<Operation *, Value>> finished;
  llvm::EquivalenceClasses<Operation *> connected;
};

} // namespace

LogicalResult structureConditionals(GraphOp graph) { return ConditionalFinder().run(graph); }

} // namespace skerry::prepare
