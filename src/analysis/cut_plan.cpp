#include "analysis/cut_plan.h"

#include "analysis/handle_flow.h"
#include "dialects/tf/ops.h"
#include "dialects/tf_type/types.h"

namespace skerry {

SmallVector<Value> findInputsOf(Operation *op) {
  SmallVector<Value> inputs;
  op->walk([&](Operation *inner) {
    for (Value operand : inner->getOperands())
      if (operand.getParentBlock() == op->getBlock())
        inputs.push_back(operand);
  });
  return inputs;
}

namespace {

/// What it costs to lose an op that applies weights, where any other op on numbers costs 1.
constexpr int64_t kLayerCost = 1000;

class Planner {
public:
  Planner(Block &body, function_ref<bool(Operation *)> isUnwanted,
          function_ref<bool(Value)> canBePort)
      : body(body), canBePort(canBePort) {
    for (Operation &op : body)
      nodes[&op] = {findInputsOf(&op), isUnwanted(&op)};
    measurePaths();
    chooseSides();
  }

  CutPlan plan() const {
    CutPlan plan;
    chooseOutputs(plan);
    chooseInputs(plan);
    return plan;
  }

private:
  enum class Side : uint8_t { Kept, InFront, Behind };

  struct Node {
    SmallVector<Value> inputs;
    bool isUnwanted = false;
    bool carriesData = false;      // its results depend on more than constants and shapes
    int64_t cost = 0;              // of losing it
    int64_t before = 0, after = 0; // the cost of the costliest path to it, and from it
    Side side = Side::Kept;
  };

  const Node &sourceOf(Value value) const {
    static const Node kArgument{.carriesData = true};
    return isa<OpResult>(value) ? nodes.at(value.getDefiningOp()) : kArgument;
  }

  int64_t findCost(Operation *op, const Node &node) const {
    auto isNumeric = [](Value value) {
      return !isHandle(value) && toDType(value.getType()) != DType::String;
    };
    auto isWeight = [&](Value value) {
      return !sourceOf(value).carriesData && isRanked(value) && rankOf(value) >= 2 &&
             kFloats.contains(toDType(value.getType()).value_or(DType::Variant));
    };
    if (node.isUnwanted || !node.carriesData || copiesHandles(op) ||
        llvm::none_of(op->getResults(), isNumeric))
      return 0;
    return llvm::any_of(node.inputs, isWeight) ? kLayerCost : 1;
  }

  void measurePaths() {
    for (Operation &op : body) {
      Node &node = nodes[&op];
      node.carriesData = node.isUnwanted;
      for (Value input : node.inputs) {
        const Node &source = sourceOf(input);
        node.carriesData |= source.carriesData && !isa<tf::ShapeOp, tf::SizeOp>(op);
        node.before = std::max(node.before, source.before + source.cost);
      }
      node.cost = findCost(&op, node);
    }
    for (Operation &op : llvm::reverse(body)) {
      const Node &node = nodes.at(&op);
      for (Value input : llvm::make_filter_range(node.inputs, llvm::IsaPred<OpResult>)) {
        Node &source = nodes[input.getDefiningOp()];
        source.after = std::max(source.after, node.after + node.cost);
      }
    }
  }

  /// A cut in front moves on past the values that cannot be inputs.
  void chooseSides() {
    for (Operation &op : body.without_terminator()) {
      Node &node = nodes[&op];
      auto isBehind = [&](Value input) { return sourceOf(input).side == Side::Behind; };
      auto isLost = [&](Value input) {
        return sourceOf(input).side == Side::InFront && !canBePort(input);
      };
      if (llvm::any_of(node.inputs, isBehind) ||
          (node.isUnwanted && (node.after == 0 || node.after < node.before)))
        node.side = Side::Behind;
      else if (node.isUnwanted || llvm::any_of(node.inputs, isLost))
        node.side = Side::InFront;
    }
  }

  /// An output that is behind the cut gives way to the data that it was computed from.
  void chooseOutputs(CutPlan &plan) const {
    DenseSet<Value> seen;
    SmallVector<Value> pending;
    for (auto [position, output] : llvm::enumerate(body.back().getOperands())) {
      if (sourceOf(output).side == Side::Behind) {
        pending.push_back(output);
        continue;
      }
      plan.keptOutputs.push_back(position);
      for (Value same = output; seen.insert(same).second && same.getDefiningOp<tf::IdentityOp>();)
        same = same.getDefiningOp()->getOperand(0);
    }
    for (size_t next = 0; next < pending.size(); ++next) { // as it grows
      Value value = pending[next];
      const Node &source = sourceOf(value);
      if (!seen.insert(value).second || !source.carriesData || source.before + source.cost == 0)
        continue;
      if (source.side == Side::Behind || !canBePort(value))
        llvm::append_range(pending, source.inputs);
      else
        plan.newOutputs.push_back(value);
    }
  }

  void chooseInputs(CutPlan &plan) const {
    DenseSet<Value> needed(llvm::from_range, plan.newOutputs);
    for (unsigned position : plan.keptOutputs)
      needed.insert(body.back().getOperand(position));
    auto isNeeded = [&](Value value) { return needed.contains(value); };
    for (Operation &op : llvm::reverse(body))
      if (nodes.at(&op).side == Side::Kept && llvm::any_of(op.getResults(), isNeeded))
        needed.insert_range(nodes.at(&op).inputs);
    for (BlockArgument argument : llvm::make_filter_range(body.getArguments(), isNeeded))
      plan.keptInputs.push_back(argument.getArgNumber());
    for (Operation &op : body)
      if (nodes.at(&op).side == Side::InFront)
        llvm::append_range(plan.newInputs, llvm::make_filter_range(op.getResults(), isNeeded));
  }

  Block &body;
  function_ref<bool(Value)> canBePort;
  DenseMap<Operation *, Node> nodes;
};

} // namespace

CutPlan planCut(Block &body, function_ref<bool(Operation *)> isUnwanted,
                function_ref<bool(Value)> canBePort) {
  return Planner(body, isUnwanted, canBePort).plan();
}

} // namespace skerry
