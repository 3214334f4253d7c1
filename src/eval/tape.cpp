#include "eval/tape.h"

#include "dialects/tfl/builtin.h"
#include "kernels/elementwise.h"

#include "mlir/Interfaces/SideEffectInterfaces.h"

namespace skerry {

/// Beyond this, large tensors are not kept, but computed again when they are needed.
constexpr size_t kFreelyKeptBytes = size_t{128} << 20, kLeastDroppedBytes = size_t{64} << 10;

/// Computing a tensor again may produce at most this many times its own bytes.
constexpr size_t kMostRecomputed = 4;

Tape::Index Tape::findNode(const Tensor &tensor) const {
  Index index = nodesByStorage.lookup_or(tensor.storage().get(), kNone);
  bool isNode = index != kNone && tensor.dtype() == DType::F32 && !nodes[index].identity.expired();
  return isNode ? index : kNone;
}

Tape::Index Tape::addNode(const Tensor &tensor) {
  nodes.push_back({.identity = tensor.storage(), .tensor = tensor});
  return nodesByStorage[tensor.storage().get()] = nodes.size() - 1;
}

Tape::Slot Tape::makeSlot(const Tensor &tensor) const {
  Index node = findNode(tensor);
  return {node, Shape(tensor.shape()), node == kNone ? std::optional(tensor) : std::nullopt};
}

void Tape::recordValue(Value value, const Tensor &tensor) {
  if (tensor.dtype() != DType::F32)
    return;
  Index index = findNode(tensor);
  SmallVectorImpl<Value> &values = nodes[index == kNone ? addNode(tensor) : index].values;
  if (!llvm::is_contained(values, value))
    values.push_back(value);
}

void Tape::recordStep(Operation *op, ArrayRef<Tensor> operands, ArrayRef<Tensor> results) {
  // A reshape or a read of a variable gives a tensor that is known already.
  auto isNew = [&](const Tensor &result) {
    return result.dtype() == DType::F32 && findNode(result) == kNone;
  };
  const tfl::Builtin *builtin = tfl::Builtin::of(op);
  if (!builtin || llvm::none_of(results, isNew))
    return;
  Step &step = steps.emplace_back(op);
  size_t recomputedBytes = 0;
  for (const Tensor &operand : operands)
    if (Index node = step.operands.emplace_back(makeSlot(operand)).node; node != kNone)
      recomputedBytes += nodes[node].recomputedBytes;

  bool isRepeatable = results.size() == 1 && builtin->stateOperands == 0 && isMemoryEffectFree(op);
  for (const Tensor &result : results) {
    if (!isNew(result)) {
      step.results.push_back({kNone, Shape(result.shape()), result});
      continue;
    }
    Node &node = nodes[addNode(result)];
    node.step = steps.size() - 1;
    step.results.push_back(makeSlot(result));
    size_t bytes = result.byteSize();
    if (isRepeatable && keptBytes + bytes > kFreelyKeptBytes && bytes >= kLeastDroppedBytes &&
        recomputedBytes + bytes <= kMostRecomputed * bytes) {
      node.tensor.reset();
      node.recomputedBytes = recomputedBytes + bytes;
    } else {
      keptBytes += bytes;
    }
  }
}

void Tape::accumulate(Index node, const Tensor &gradient) {
  std::optional<Tensor> &sum = nodes[node].gradient;
  Tensor flat = gradient.reshaped(gradient.count());
  sum = sum ? applyToFloats(kernels::Binary::Add, *sum, flat) : flat;
}

void Tape::addGradient(const Tensor &tensor, const Tensor &gradient) {
  if (Index node = findNode(tensor); node != kNone)
    accumulate(node, gradient);
}

Tensor Tape::recompute(Index node) const {
  const Step &step = steps[nodes[node].step];
  std::optional<Tensors> results = llvm::cantFail(evaluate(step.op, read(step.operands)));
  return results ? results->front() : Tensor::zeros(DType::F32, step.results.front().shape);
}

Tensors Tape::read(ArrayRef<Slot> slots) const {
  Tensors tensors;
  for (const Slot &slot : slots) {
    const std::optional<Tensor> &kept = slot.node == kNone ? slot.other : nodes[slot.node].tensor;
    tensors.push_back((kept ? *kept : recompute(slot.node)).reshaped(slot.shape));
  }
  return tensors;
}

void Tape::stepBack(const Step &step, Visitor visit) {
  auto findGradient = [&](const Slot &slot) {
    return slot.node == kNone ? std::nullopt : nodes[slot.node].gradient;
  };
  if (llvm::none_of(step.results, [&](const Slot &slot) { return findGradient(slot).has_value(); }))
    return;
  Tensors results = read(step.results), gradients;
  for (auto [slot, result] : llvm::zip(step.results, results)) {
    std::optional<Tensor> gradient = findGradient(slot);
    gradients.push_back(gradient ? gradient->reshaped(slot.shape)
                                 : Tensor::zeros(DType::F32, slot.shape));
    if (gradient)
      visit.tensor(nodes[slot.node].values, result, gradients.back());
  }

  Tensors operands = read(step.operands);
  auto isWanted =
      llvm::map_to_vector(step.operands, [](const Slot &slot) { return slot.node != kNone; });
  reference::Backward backward{step.op, operands, results, gradients, isWanted};
  visit.step(backward);
  if (!llvm::is_contained(isWanted, true))
    return;
  auto byOperand = reference::findGradients(backward);
  for (auto [slot, gradient] : llvm::zip(step.operands, byOperand))
    if (gradient)
      accumulate(slot.node, *gradient);
}

void Tape::walkBack(Visitor visit) {
  for (; !steps.empty(); steps.pop_back()) {
    stepBack(steps.back(), visit);
    for (const Slot &slot : steps.back().results)
      if (slot.node != kNone)
        nodes[slot.node] = Node();
  }
  for (const Node &input : nodes)
    if (input.tensor && input.gradient)
      visit.tensor(input.values, *input.tensor, *input.gradient);
  *this = Tape();
}

} // namespace skerry
