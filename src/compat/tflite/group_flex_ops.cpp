// Reorders ops topologically so that Flex ops are adjacent, and the delegate gets fewer partitions.
#include "compat/tflite/passes.h"

#include "mlir/Interfaces/SideEffectInterfaces.h"

#include <queue>

namespace skerry::compat {

#define GEN_PASS_DEF_GROUPFLEXOPS
#include "compat/tflite/passes.h.inc"

namespace {

/// Whether the Flex delegate runs `op`, with TensorFlow's kernel.
bool isFlex(Operation *op) {
  if (isa<tfl::ControlNodeOp>(op))
    op = &op->getRegion(0).front().front();
  if (auto custom = dyn_cast<tfl::CustomOp>(op))
    return custom.getCustomCode().starts_with("Flex");
  return isa<tfl::CustomTfOp>(op) ||
         (tf::isTfOp(op) && !isa<tf::IfOp, tf::WhileOp, tf::ConstOp>(op));
}

struct Node {
  Operation *op;
  SmallVector<size_t, 2> followers;
  size_t awaited = 0;
};

/// The ops of `block` but its terminator. Each follows the ops whose results it uses, and an op
/// with effects follows the previous such op.
std::vector<Node> findDependencies(Block &block) {
  std::vector<Node> nodes;
  DenseMap<Operation *, size_t> positions;
  Operation *lastWithEffects = nullptr;
  for (Operation &op : block.without_terminator()) {
    size_t position = nodes.size();
    nodes.push_back({&op, {}});
    auto follow = [&](Operation *earlier) {
      if (auto found = positions.find(earlier); found != positions.end()) {
        nodes[found->second].followers.push_back(position);
        ++nodes[position].awaited;
      }
    };
    op.walk([&](Operation *inner) {
      for (Value operand : inner->getOperands())
        follow(operand.getDefiningOp());
    });
    if (!isMemoryEffectFree(&op))
      follow(std::exchange(lastWithEffects, &op));
    positions[&op] = position;
  }
  return nodes;
}

/// Takes the earliest op that is ready, and stays with its kind for as long as one is.
void schedule(Block &block) {
  std::vector<Node> nodes = findDependencies(block);
  std::priority_queue<size_t, std::vector<size_t>, std::greater<>> ready[2];
  for (auto [position, node] : llvm::enumerate(nodes))
    if (node.awaited == 0)
      ready[isFlex(node.op)].push(position);
  for (bool kind = !nodes.empty() && isFlex(nodes.front().op); !ready[kind].empty(); kind = !kind)
    while (!ready[kind].empty()) {
      const Node &node = nodes[ready[kind].top()];
      ready[kind].pop();
      node.op->moveBefore(block.getTerminator());
      for (size_t follower : node.followers)
        if (--nodes[follower].awaited == 0)
          ready[isFlex(nodes[follower].op)].push(follower);
    }
}

struct GroupFlexOps : impl::GroupFlexOpsBase<GroupFlexOps> {
  using Base::Base;

  void runOnOperation() override {
    for (Block &block : getOperation())
      schedule(block);
  }
};

} // namespace

} // namespace skerry::compat
