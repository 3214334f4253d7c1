// Merges the connected islands of a graph into as few as their dependencies allow.
#include "backends/xla/islands/merge_islands.h"
#include "compat/islands/passes.h"

#include <list>

namespace skerry::compat {

#define GEN_PASS_DEF_COARSENISLANDS
#include "compat/islands/passes.h.inc"

namespace {

using namespace tf_executor;

/// Routes what `graph` fetches from islands through one more island, with which they all can merge.
void gatherFetches(GraphOp graph) {
  Operation *fetch = graph.getBody()->getTerminator();
  SmallVector<OpOperand *> uses;
  SmallVector<Value> data, controls;
  llvm::BitVector isReplaced(fetch->getNumOperands());
  for (OpOperand &use : fetch->getOpOperands()) {
    auto source = use.get().getDefiningOp<IslandOp>();
    if (!source || source->getParentOp() != graph)
      continue;
    isReplaced[use.getOperandNumber()] = isControl(use.get());
    (isControl(use.get()) ? controls : data).push_back(use.get());
    if (!isControl(use.get()))
      uses.push_back(&use);
  }
  if (data.empty() && controls.empty())
    return;
  OpBuilder builder(fetch);
  auto island = IslandOp::create(builder, fetch->getLoc(), ValueRange(data).getTypes(),
                                 builder.getType<ControlType>(), controls);
  builder.createBlock(&island.getBodyRegion());
  YieldOp::create(builder, fetch->getLoc(), data);
  for (auto [use, output] : llvm::zip(uses, island.getOutputs()))
    use->set(output);
  fetch->eraseOperands(isReplaced);
  if (!controls.empty())
    fetch->insertOperands(fetch->getNumOperands(), island.getControl());
}

/// An island can move up to the last node that it needs, and down to the first that needs it. If
/// that is an island, they merge. The IR changes only once all groups are known.
class Coarsening {
public:
  explicit Coarsening(GraphOp graph) {
    DenseMap<Operation *, unsigned> positions;
    for (Operation &op : *graph.getBody()) {
      unsigned position = nodes.size();
      positions[&op] = position;
      nodes.push_back({.op = &op, .group = position, .members = {position}});
      for (Value input : getInputs(&op)) {
        if (auto source = positions.find(input.getDefiningOp()); source != positions.end()) {
          nodes.back().inputs.push_back(source->second);
          nodes[source->second].users.push_back(position);
        }
      }
    }
  }

  void run() {
    for (bool changed = true; changed;) {
      changed = false;
      for (unsigned position : llvm::seq(nodes.size()))
        changed |= mergeWithNearest(position, /*isUpward=*/true);
      for (unsigned position : llvm::reverse(llvm::seq(nodes.size())))
        changed |= mergeWithNearest(position, /*isUpward=*/false);
    }
    for (Node &node : nodes)
      if (node.members.size() > 1)
        xla::mergeIslands(
            llvm::map_to_vector(node.members,
                                [&](unsigned member) { return cast<IslandOp>(nodes[member].op); }),
            node.op);
  }

private:
  struct Node {
    Operation *op;
    unsigned group;              // leads to the node at whose place its group stands
    std::list<unsigned> members; // of the group that stands here
    SmallVector<unsigned, 2> inputs, users;
  };

  unsigned groupOf(unsigned position) {
    while (nodes[position].group != position)
      position = nodes[position].group = nodes[nodes[position].group].group;
    return position;
  }

  bool mergeWithNearest(unsigned position, bool isUpward) {
    Node &node = nodes[position];
    if (!isa<IslandOp>(node.op))
      return false;
    std::optional<unsigned> nearest;
    for (unsigned member : node.members)
      for (unsigned neighbour : isUpward ? nodes[member].inputs : nodes[member].users)
        if (unsigned group = groupOf(neighbour);
            group != position && (!nearest || (group > *nearest) == isUpward))
          nearest = group;
    if (!nearest || !isa<IslandOp>(nodes[*nearest].op))
      return false;
    std::list<unsigned> &target = nodes[*nearest].members;
    target.splice(isUpward ? target.end() : target.begin(), node.members);
    node.group = *nearest;
    return true;
  }

  std::vector<Node> nodes;
};

struct CoarsenIslands : impl::CoarsenIslandsBase<CoarsenIslands> {
  using Base::Base;

  void runOnOperation() override {
    getOperation().walk([](GraphOp graph) {
      gatherFetches(graph);
      Coarsening(graph).run();
    });
  }
};

} // namespace

} // namespace skerry::compat
