#include "dialects/tf_device/regions.h"

#include "dialects/tf_device/attributes.h"

namespace skerry::tf_device {

Operation *findWrappedOp(LaunchOp launch) {
  Block &block = blockOf(launch);
  bool wraps = llvm::hasNItems(block, 2) &&
               llvm::equal(block.front().getResults(), block.back().getOperands());
  return wraps ? &block.front() : nullptr;
}

/// Moves `ops` into a new region of `state`.
static Block &addRegionOf(OperationState &state, ArrayRef<Operation *> ops) {
  Block &block = state.addRegion()->emplaceBlock();
  for (Operation *op : ops)
    op->moveBefore(&block, block.end());
  return block;
}

static void addReturn(OperationState &state, Block &block, ValueRange values) {
  OpBuilder builder(state.getContext());
  block.push_back(ReturnOp::create(builder, state.location, values));
  llvm::append_range(state.types, values.getTypes());
}

/// Creates the op of `state`, whose results take over from the returned values outside it.
static Operation *createWrapper(OpBuilder &builder, const OperationState &state) {
  Operation *wrapper = builder.create(state);
  auto result = wrapper->result_begin();
  for (Region &region : wrapper->getRegions())
    for (Value inner : region.front().back().getOperands())
      inner.replaceUsesWithIf(*result++,
                              [&](OpOperand &use) { return !wrapper->isAncestor(use.getOwner()); });
  return wrapper;
}

static Operation *wrap(OpBuilder &builder, OperationState state, ArrayRef<Operation *> ops) {
  DenseSet<Operation *> inside;
  for (Operation *op : ops)
    op->walk([&](Operation *nested) { inside.insert(nested); });
  SmallVector<Value> escaping;
  for (Operation *op : ops)
    for (Value result : op->getResults())
      if (llvm::any_of(result.getUsers(), [&](Operation *user) { return !inside.contains(user); }))
        escaping.push_back(result);
  // The insertion point may be in front of an op that is about to move.
  Block *block = builder.getInsertionBlock();
  auto position = builder.getInsertionPoint();
  while (position != block->end() && inside.contains(&*position))
    ++position;
  builder.setInsertionPoint(block, position);
  addReturn(state, addRegionOf(state, ops), escaping);
  return createWrapper(builder, state);
}

LaunchOp wrapInLaunch(OpBuilder &builder, ArrayRef<Operation *> ops, StringRef device) {
  OperationState state(ops.front()->getLoc(), LaunchOp::getOperationName());
  state.addAttribute("device", builder.getStringAttr(device));
  return cast<LaunchOp>(wrap(builder, std::move(state), ops));
}

ClusterOp wrapInCluster(OpBuilder &builder, ArrayRef<Operation *> ops) {
  return cast<ClusterOp>(wrap(builder, {ops.back()->getLoc(), ClusterOp::getOperationName()}, ops));
}

LaunchOp wrapInLaunch(Operation *op, StringRef device) {
  OpBuilder builder(op->getBlock(), std::next(op->getIterator()));
  OperationState state(op->getLoc(), LaunchOp::getOperationName());
  state.addAttribute("device", builder.getStringAttr(device));
  addReturn(state, addRegionOf(state, op), op->getResults());
  return cast<LaunchOp>(createWrapper(builder, state));
}

ParallelExecuteOp wrapInParallelExecute(OpBuilder &builder, ArrayRef<Operation *> ops) {
  OperationState state(ops.back()->getLoc(), ParallelExecuteOp::getOperationName());
  for (Operation *op : ops)
    addReturn(state, addRegionOf(state, op), op->getResults());
  return cast<ParallelExecuteOp>(createWrapper(builder, state));
}

void inlineBody(Operation *op) {
  Block &block = blockOf(op);
  for (auto [result, source] : resultsWithSources(op))
    result.replaceAllUsesWith(source);
  block.back().erase();
  op->getBlock()->getOperations().splice(op->getIterator(), block.getOperations());
  op->erase();
}

OpOperand &returnedAs(OpResult result) {
  unsigned index = result.getResultNumber();
  for (Region &region : result.getOwner()->getRegions()) {
    Operation &terminator = region.front().back();
    if (index < terminator.getNumOperands())
      return terminator.getOpOperand(index);
    index -= terminator.getNumOperands();
  }
  llvm_unreachable("the verifier matches the results with what the regions return");
}

OpResult resultOf(OpOperand &returned) {
  Region *own = returned.getOwner()->getParentRegion();
  unsigned index = returned.getOperandNumber();
  for (Region &region : own->getParentOp()->getRegions().take_front(own->getRegionNumber()))
    index += region.front().back().getNumOperands();
  return own->getParentOp()->getResult(index);
}

Operation *findOnlyUser(Value value) {
  while (value.hasOneUse()) {
    OpOperand &use = *value.use_begin();
    Operation *user = use.getOwner();
    if (!isa<ReturnOp>(user) || !isa<LaunchOp, ParallelExecuteOp>(user->getParentOp()))
      return user;
    value = resultOf(use);
  }
  return nullptr;
}

Operation *appendResults(Operation *op, ValueRange values) {
  Operation &terminator = blockOf(op).back();
  terminator.insertOperands(terminator.getNumOperands(), values);
  OperationState state(op->getLoc(), op->getName(), {}, op->getResultTypes(),
                       op->getAttrDictionary().getValue());
  llvm::append_range(state.types, values.getTypes());
  state.addRegion()->takeBody(op->getRegion(0));
  Operation *wider = OpBuilder(op).create(state);
  op->replaceAllUsesWith(wider->getResults().drop_back(values.size()));
  op->erase();
  return wider;
}

Operation *eraseResults(Operation *op, const llvm::BitVector &unused) {
  unsigned first = 0;
  for (Region &region : op->getRegions()) {
    Operation &terminator = region.front().back();
    llvm::BitVector own(terminator.getNumOperands());
    for (unsigned index : llvm::seq(terminator.getNumOperands()))
      own[index] = unused[first++];
    terminator.eraseOperands(own);
  }
  return IRRewriter(op).eraseOpResults(op, unused);
}

ReplicateOp createReplicate(OpBuilder &builder, Location location, int64_t replicas,
                            ArrayRef<ReplicatedInput> replicated, ValueRange packed,
                            TypeRange results) {
  OperationState state(location, ReplicateOp::getOperationName());
  Block &block = state.addRegion()->emplaceBlock();
  for (const ReplicatedInput &input : replicated) {
    state.addOperands(input.values);
    block.addArgument(input.type, location);
  }
  state.addAttribute("n", builder.getI32IntegerAttr(static_cast<int32_t>(replicas)));
  state.addAttribute("operandSegmentSizes",
                     builder.getDenseI32ArrayAttr({static_cast<int32_t>(state.operands.size()),
                                                   static_cast<int32_t>(packed.size())}));
  state.addOperands(packed);
  for (Type type : packed.getTypes())
    block.addArgument(type, location);
  for (Type type : results)
    state.types.append(replicas, type);
  return cast<ReplicateOp>(builder.create(state));
}

ValueRange appendReplicatedInputs(ReplicateOp replicate, ArrayRef<ReplicatedInput> inputs) {
  Block &block = blockOf(replicate);
  unsigned position = replicate.getNumReplicatedArguments();
  SmallVector<BlockArgument> packed(block.getArguments().drop_front(position));
  SmallVector<Value> operands;
  for (const ReplicatedInput &input : inputs) {
    llvm::append_range(operands, input.values);
    block.addArgument(input.type, replicate.getLoc());
  }
  replicate.getReplicatedInputsMutable().append(operands);
  for (BlockArgument argument : packed)
    argument.replaceAllUsesWith(block.addArgument(argument.getType(), argument.getLoc()));
  if (!packed.empty())
    block.eraseArguments(position, packed.size());
  if (std::optional<Ints> mirrored = findIntList(replicate, kMirroredVariables)) {
    for (int64_t &index : *mirrored)
      index += index >= position ? std::ssize(inputs) : 0;
    replicate->setAttr(kMirroredVariables, Builder(replicate).getI64ArrayAttr(*mirrored));
  }
  return block.getArguments().slice(position, inputs.size());
}

DenseSet<Value> findMirroredVariables(ReplicateOp replicate) {
  DenseSet<Value> mirrored;
  for (uint64_t index : findIntList(replicate, kMirroredVariables).value_or(Ints()))
    if (index < blockOf(replicate).getNumArguments())
      mirrored.insert(blockOf(replicate).getArgument(index));
  return mirrored;
}

ReplicateOp findReplicateOf(Value value) {
  auto argument = dyn_cast<BlockArgument>(value);
  return argument ? dyn_cast<ReplicateOp>(argument.getOwner()->getParentOp()) : nullptr;
}

ArrayAttr findAliasedDevices(ReplicateOp replicate, StringRef device) {
  auto aliases = replicate->getAttrOfType<DictionaryAttr>("devices");
  return aliases ? aliases.getAs<ArrayAttr>(device) : nullptr;
}

} // namespace skerry::tf_device
