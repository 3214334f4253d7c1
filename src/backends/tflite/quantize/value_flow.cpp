#include "backends/tflite/quantize/value_flow.h"

#include "analysis/call_sites.h"
#include "dialects/tfl/quantize_pairs.h"

#include "llvm/ADT/SCCIterator.h"
#include "llvm/ADT/StringMap.h"

namespace {

struct Node {
  mlir::Value value;
  llvm::SmallVector<Node *, 2> successors;
};

} // namespace

// NOLINTBEGIN(readability-identifier-naming): LLVM's graph algorithms ask for these names
template <>
struct llvm::GraphTraits<Node *> {
  using NodeRef = Node *;
  using ChildIteratorType = Node **;
  static Node *getEntryNode(Node *node) { return node; }
  static Node **child_begin(Node *node) { return node->successors.begin(); }
  static Node **child_end(Node *node) { return node->successors.end(); }
};
// NOLINTEND(readability-identifier-naming)

namespace skerry::quantize {

using namespace tfl;

static ValueRange resultsOf(Region &region) { return region.back().back().getOperands(); }

/// Handles that are not made in place count as one variable.
static StringRef findVariableName(Value handle) {
  auto op = handle.getDefiningOp<VarHandleOp>();
  return op ? op.getSharedName() : "";
}

ValueFlow::ValueFlow(ModuleOp module) {
  SymbolTableCollection symbols;
  llvm::StringMap<Value> variables; // the first read of each stands for it
  module.walk([&](ReadVariableOp op) {
    Value variable =
        variables.try_emplace(findVariableName(op.getOperand(0)), op.getResult()).first->second;
    connect(variable, op.getResult());
  });
  module.walk([&](Operation *op) {
    if (isa<WhileOp>(op)) {
      addLoop(op);
    } else if (isa<AssignVariableOp>(op)) {
      if (Value variable = variables.lookup(findVariableName(op->getOperand(0)))) {
        connect(op->getOperand(1), variable);
        carried.push_back(variable);
      }
    } else if (isa<IfOp>(op)) {
      for (Region &branch : op->getRegions())
        if (!branch.empty())
          handOn(resultsOf(branch), op->getResults());
    } else if (SmallVector<CallSite, 2> sites = findCallSites(op, symbols); !sites.empty()) {
      for (CallSite site : sites) {
        handOn(site.arguments(), site.function.getArguments());
        handOn(resultsOf(site.function.getBody()), op->getResults());
      }
    } else {
      for (Value operand : op->getOperands())
        for (Value result : op->getResults())
          connect(operand, result, op);
    }
  });
}

void ValueFlow::addLoop(Operation *loop) {
  Region &condition = loop->getRegion(0), &body = loop->getRegion(1);
  handOn(loop->getOperands(), body.getArguments());
  handOn(resultsOf(body), body.getArguments());
  handOn(body.getArguments(), condition.getArguments());
  handOn(body.getArguments(), loop->getResults());
  llvm::append_range(carried, body.getArguments());
}

void ValueFlow::handOn(ValueRange from, ValueRange to) {
  for (auto [source, target] : llvm::zip(from, to))
    connect(source, target);
}

void ValueFlow::connect(Value from, Value to, Operation *op) {
  if (!isFloat32(from) || !isFloat32(to) || from == to)
    return;
  forward[from].push_back({to, op});
  backward[to].push_back({from, op});
}

Values ValueFlow::search(const Edges &edges, ArrayRef<Value> starts, Filter passes) {
  Values found(starts.begin(), starts.end());
  for (size_t next = 0; next < found.size(); ++next)
    if (auto entry = edges.find(found[next]); entry != edges.end())
      for (auto [other, op] : entry->second)
        if (!op || passes(op))
          found.insert(other);
  return found;
}

Values ValueFlow::findDependents(ArrayRef<Value> starts, Filter passes) const {
  return search(forward, starts, passes);
}

Values ValueFlow::findSources(ArrayRef<Value> ends, Filter passes) const {
  return search(backward, ends, passes);
}

std::vector<SmallVector<Value>> ValueFlow::findCycles(Filter passes) const {
  Values reached = findDependents(carried, passes);
  std::vector<Node> nodes(reached.size());
  DenseMap<Value, Node *> nodeOf;
  Node root;
  for (auto [node, value] : llvm::zip(nodes, reached)) {
    node.value = value;
    nodeOf[value] = &node;
    root.successors.push_back(&node);
  }
  for (Node &node : nodes)
    for (auto [next, op] : forward.lookup(node.value))
      if (!op || passes(op))
        node.successors.push_back(nodeOf.at(next));

  std::vector<SmallVector<Value>> cycles;
  for (auto component = llvm::scc_begin(&root); !component.isAtEnd(); ++component)
    if (component->size() > 1)
      cycles.emplace_back(llvm::map_range(*component, std::mem_fn(&Node::value)));
  return cycles;
}

} // namespace skerry::quantize
