// Finds a training loop with TPU embeddings, and divides its body into stages.
#pragma once

#include "dialects/tf/ops.h"

namespace skerry::xla {

/// On an op: "forward" or "backward".
constexpr llvm::StringLiteral kEmbeddingMark = "_embedding_pipelining";

/// The parts of one training step, in the order in which they run.
enum class Stage : uint8_t {
  Host,     // whatever needs no result of the TPU
  Forward,  // looks up the embeddings
  Dense,    // the rest of the model, and its gradients
  Backward, // updates the embeddings
};

/// A training loop whose body marks some ops as the forward or the backward pass of its embeddings.
class EmbeddingLoop {
public:
  /// Nothing if no op of `module` is marked.
  static FailureOr<std::optional<EmbeddingLoop>> find(ModuleOp module);

  /// Makes each stage a replicated computation of its own, with its own inputs and outputs.
  void separateStages();

  /// For an op of the body, or one in the regions of such an op.
  Stage stageOf(Operation *op) { return stages.lookup(block().findAncestorOpInBlock(*op)); }

  SmallVector<Operation *> opsOf(Stage stage);

  /// The results of a stage that later stages or steps use.
  SmallVector<Value> outputsOf(Stage stage);

  Block &block() { return body.front(); }

  tf::WhileOp loop;
  FuncOp body;
  StringRef clusterName;

private:
  LogicalResult findLoop(ModuleOp module);
  LogicalResult findMetadata();
  LogicalResult assignStages();
  Value importInto(Stage stage, Value value, DenseMap<Value, Operation *> &exports);

  tf::TPUReplicateMetadataOp metadata;
  DenseMap<Operation *, Stage> stages;
};

} // namespace skerry::xla
