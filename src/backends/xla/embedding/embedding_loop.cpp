#include "backends/xla/embedding/embedding_loop.h"

#include "analysis/handle_flow.h"
#include "backends/xla/resources/forwarding.h"
#include "dialects/tf_device/attributes.h"

namespace skerry::xla {

using namespace tf;
using tf_device::findString;
using tf_device::kCompilationStatus;
using tf_device::kReplicationInfo;

/// A mark is the pass's name, perhaps followed by "_" and a number.
static std::optional<Stage> findMark(Operation *op) {
  StringRef pass = findString(op, kEmbeddingMark).split('_').first;
  if (pass == "forward" || pass == "backward")
    return pass == "forward" ? Stage::Forward : Stage::Backward;
  return std::nullopt;
}

static bool isReplicated(Operation *op) {
  return op->hasAttr(kReplicationInfo) || isa<TPUCompilationResultOp>(op);
}

FailureOr<std::optional<EmbeddingLoop>> EmbeddingLoop::find(ModuleOp module) {
  SmallVector<Operation *> marked;
  module.walk([&](Operation *op) {
    if (op->hasAttr(kEmbeddingMark))
      marked.push_back(op);
  });
  if (marked.empty())
    return std::optional<EmbeddingLoop>();

  EmbeddingLoop found;
  found.body = dyn_cast<FuncOp>(marked.front()->getParentOp());
  for (Operation *op : marked) {
    if (!findMark(op))
      return op->emitError() << kEmbeddingMark << " must be \"forward\" or \"backward\"";
    if (!found.body || op->getParentOp() != found.body || !found.body.getBody().hasOneBlock())
      return op->emitError("all embedding ops must be in the one block of one loop's body");
  }
  if (llvm::none_of(marked, [](Operation *op) { return findMark(op) == Stage::Forward; }))
    return marked.front()->emitError("the embeddings have a backward pass, but no forward pass");
  if (failed(found.findLoop(module)) || failed(found.findMetadata()))
    return failure();
  SymbolTableCollection symbols;
  forwardResources(found.body, symbols);
  if (failed(found.assignStages()))
    return failure();
  return std::optional(found);
}

LogicalResult EmbeddingLoop::findLoop(ModuleOp module) {
  for (Callers callers(module); const CallSite &site : callers.of(body)) {
    if (loop || !isa<WhileOp>(site.op) || !site.givesResults)
      return site.op->emitError(
          "a function with embedding ops must be the body of one While, and no more");
    loop = cast<WhileOp>(site.op);
  }
  return loop ? success()
              : body.emitError("the function has embedding ops, but is not the body of a While");
}

LogicalResult EmbeddingLoop::findMetadata() {
  SmallVector<TPUReplicateMetadataOp> all(body.getOps<TPUReplicateMetadataOp>());
  constexpr int64_t kMostReplicas = 1 << 16;
  if (all.size() != 1 || all.front().getNumReplicas() < 1 ||
      all.front().getNumReplicas() > kMostReplicas)
    return body.emitError(
        "a loop with embedding ops needs exactly one TPUReplicateMetadata, with its replicas");
  metadata = all.front();
  clusterName = findString(metadata, kReplicationInfo);
  for (auto result : body.getOps<TPUCompilationResultOp>())
    if (findString(result, kCompilationStatus) != clusterName)
      return result.emitError("the op is not of the loop's cluster \"") << clusterName << '"';
  return success();
}

/// For each op of `block`, those that must run before it: they give it a value, or used one of its
/// variables last.
static DenseMap<Operation *, SmallVector<Operation *>> findPredecessors(Block &block) {
  DenseMap<Operation *, SmallVector<Operation *>> predecessors;
  DenseMap<Value, Operation *> lastUser;
  for (Operation &op : block.without_terminator()) {
    op.walk([&](Operation *inner) {
      for (Value operand : inner->getOperands()) {
        Operation *source = operand.getDefiningOp();
        if (source && source->getBlock() == &block)
          predecessors[&op].push_back(source);
        if (!isResource(operand) || isa<TPUReplicatedInputOp>(op))
          continue;
        Value variable =
            isa_and_present<TPUReplicatedInputOp>(source) ? source->getOperand(0) : operand;
        if (Operation *last = std::exchange(lastUser[variable], &op); last && last != &op)
          predecessors[&op].push_back(last);
      }
    });
  }
  return predecessors;
}

/// Each op runs as early as its mark and its predecessors allow. Replicated ops are dense, unless
/// the forward pass needs them.
LogicalResult EmbeddingLoop::assignStages() {
  DenseMap<Operation *, SmallVector<Operation *>> predecessors = findPredecessors(block());
  DenseSet<Operation *> neededByForward;
  for (Operation &op : llvm::reverse(block()))
    if (findMark(&op) == Stage::Forward || neededByForward.contains(&op))
      neededByForward.insert_range(predecessors[&op]);

  for (Operation &op : block().without_terminator()) {
    Stage unmarked = neededByForward.contains(&op) ? Stage::Forward : Stage::Dense;
    Stage stage = findMark(&op).value_or(isReplicated(&op) ? unmarked : Stage::Host);
    for (Operation *predecessor : predecessors[&op])
      stage = std::max(stage, stages[predecessor]);
    if (findMark(&op) == Stage::Forward && stage != Stage::Forward)
      return op.emitError("the forward pass of the embeddings depends on their backward pass");
    stages[&op] = stage;
  }
  return success();
}

/// What the ops of `stage` use for `value`, which an op of another stage gives.
Value EmbeddingLoop::importInto(Stage stage, Value value, DenseMap<Value, Operation *> &exports) {
  Operation *source = value.getDefiningOp(), *input = nullptr;
  OpBuilder builder(source->getNextNode());
  if (isa<TPUReplicatedInputOp>(source)) {
    input = builder.clone(*source);
  } else if (source->hasAttr(kReplicationInfo)) {
    Operation *&output = exports[value];
    if (!output) {
      output = create<TPUReplicatedOutputOp>(
          builder, value.getLoc(), SmallVector<Type>(metadata.getNumReplicas(), value.getType()),
          value);
      stages[output] = stageOf(source);
    }
    builder.setInsertionPointAfter(output);
    input = create<TPUReplicatedInputOp>(builder, value.getLoc(), value.getType(),
                                         output->getResults());
  } else {
    return value;
  }
  stages[input] = stage;
  return input->getResult(0);
}

void EmbeddingLoop::separateStages() {
  SmallVector<OpOperand *> crossing;
  for (Operation &op : block().without_terminator()) {
    op.walk([&](Operation *inner) {
      for (OpOperand &use : inner->getOpOperands())
        if (Operation *source = use.get().getDefiningOp();
            source && stageOf(source) != stageOf(&op))
          crossing.push_back(&use);
    });
  }
  DenseMap<Value, Operation *> exports;
  DenseMap<std::pair<Value, Stage>, Value> imports;
  for (OpOperand *use : crossing) {
    Stage stage = stageOf(use->getOwner());
    Value &imported = imports[{use->get(), stage}];
    if (!imported)
      imported = importInto(stage, use->get(), exports);
    use->set(imported);
  }
  for (auto input : llvm::make_early_inc_range(body.getOps<TPUReplicatedInputOp>()))
    if (input->use_empty())
      input.erase();

  // The dense stage keeps the cluster's own metadata and result; the others get copies.
  SmallVector<Operation *> declarations = {metadata};
  llvm::append_range(declarations, body.getOps<TPUCompilationResultOp>());
  OpBuilder builder = OpBuilder::atBlockBegin(&block());
  for (Stage stage : {Stage::Forward, Stage::Backward})
    if (llvm::any_of(opsOf(stage), isReplicated))
      for (Operation *declaration : declarations)
        stages[builder.clone(*declaration)] = stage;
}

SmallVector<Operation *> EmbeddingLoop::opsOf(Stage stage) {
  SmallVector<Operation *> ops;
  for (Operation &op : block().without_terminator())
    if (stages[&op] == stage)
      ops.push_back(&op);
  return ops;
}

SmallVector<Value> EmbeddingLoop::outputsOf(Stage stage) {
  auto isOutside = [&](Operation *user) {
    return user == block().getTerminator() || stageOf(user) != stage;
  };
  SmallVector<Value> outputs;
  for (Operation *op : opsOf(stage))
    for (Value result : op->getResults())
      if (llvm::any_of(result.getUsers(), isOutside))
        outputs.push_back(result);
  return outputs;
}

} // namespace skerry::xla
