// Passes on the ops that feed the embedding cores of a TPU, and take their results.
#include "backends/xla/passes.h"
#include "dialects/tf/ops.h"
#include "dialects/tf_device/attributes.h"
#include "dialects/tf_device/regions.h"
#include "dialects/tf_type/constants.h"

#include "llvm/ADT/StringSet.h"
#include "mlir/IR/Dominance.h"

namespace skerry::xla {

#define GEN_PASS_DEF_REWRITEEMBEDDINGOPS
#define GEN_PASS_DEF_UPDATEEMBEDDINGENQUEUEINPUTS
#define GEN_PASS_DEF_EMBEDDINGPROGRAMKEY
#include "backends/xla/passes.h.inc"

namespace {

using namespace tf;

struct RewriteEmbeddingOps : impl::RewriteEmbeddingOpsBase<RewriteEmbeddingOps> {
  using Base::Base;

  void runOnOperation() override {
    // The ops of one block and configuration share their deduplication data.
    DenseMap<std::pair<Block *, Attribute>, Value> shared;
    getOperation().walk([&](Operation *op) {
      if (!isa<RecvTPUEmbeddingActivationsOp, SendTPUEmbeddingGradientsOp>(op))
        return;
      OpBuilder builder(op);
      NamedAttribute config("config", op->getAttr("config"));
      Value &data = shared[{op->getBlock(), config.getValue()}];
      if (!data)
        data =
            create<XlaRecvTPUEmbeddingDeduplicationDataOp>(
                builder, op->getLoc(),
                RankedTensorType::get({}, toElementType(&getContext(), DType::Variant)), {}, config)
                .getResult();

      if (auto send = dyn_cast<SendTPUEmbeddingGradientsOp>(op)) {
        SmallVector<Value> operands(op->getOperands());
        operands.push_back(data);
        auto segments =
            builder.getDenseI32ArrayAttr({static_cast<int32_t>(send.getInputs().size()),
                                          static_cast<int32_t>(send.getLearningRates().size()), 1});
        create<XlaSendTPUEmbeddingGradientsOp>(builder, op->getLoc(), {}, operands,
                                               {config, {"operandSegmentSizes", segments}});
      } else {
        op->replaceAllUsesWith(create<XlaRecvTPUEmbeddingActivationsOp>(
                                   builder, op->getLoc(), op->getResultTypes(), data, config)
                                   .getOperation());
      }
      op->erase();
    });
  }
};

struct UpdateEmbeddingEnqueueInputs
    : impl::UpdateEmbeddingEnqueueInputsBase<UpdateEmbeddingEnqueueInputs> {
  using Base::Base;

  void runOnOperation() override {
    auto layerOf = [](Operation *op) { return tf_device::findString(op, "_tpu_embedding_layer"); };
    llvm::StringSet<> received, trained;
    SmallVector<Operation *> enqueues;
    getOperation().walk([&](Operation *op) {
      if (layerOf(op).empty())
        return;
      if (isa<RecvTPUEmbeddingActivationsOp>(op))
        received.insert(layerOf(op));
      else if (isa<SendTPUEmbeddingGradientsOp>(op))
        trained.insert(layerOf(op));
      else if (isa<EnqueueTPUEmbeddingSparseTensorBatchOp, EnqueueTPUEmbeddingRaggedTensorBatchOp,
                   EnqueueTPUEmbeddingArbitraryTensorBatchOp>(op))
        enqueues.push_back(op);
    });

    for (Operation *enqueue : enqueues) {
      if (!received.contains(layerOf(enqueue))) {
        enqueue->emitError("no RecvTPUEmbeddingActivations has the same _tpu_embedding_layer");
        return signalPassFailure();
      }
      OpBuilder builder(enqueue);
      StringRef name = trained.contains(layerOf(enqueue)) ? "train" : "inference";
      Value mode = createConstant(builder, enqueue->getLoc(),
                                  toAttribute(&getContext(), Tensor::scalar(name)));
      if (Attribute host = enqueue->getAttr(tf_device::kOutsideCompilation))
        mode.getDefiningOp()->setAttr(tf_device::kOutsideCompilation, host);
      enqueue->getOpOperands().back().set(mode);
    }
  }
};

/// The compile op that shares the innermost region with `op`, or null.
Operation *findNearestCompile(Operation *op, ArrayRef<Operation *> compiles) {
  for (Operation *scope = op->getParentOp(); scope; scope = scope->getParentOp())
    for (Operation *compile : compiles)
      if (scope->isAncestor(compile))
        return compile;
  return nullptr;
}

/// `value` as it is seen outside its launch or replicate, for the first replica; null if it is not.
Value findOutside(Value value) {
  for (OpOperand &use : value.getUses()) {
    Operation *parent = use.getOwner()->getParentOp();
    if (!isa<tf_device::ReturnOp>(use.getOwner()) ||
        use.getOwner()->getBlock() != value.getParentBlock())
      continue;
    auto replicate = dyn_cast<tf_device::ReplicateOp>(parent);
    return replicate ? parent->getResult(use.getOperandNumber() * replicate.getN())
                     : tf_device::resultOf(use);
  }
  return nullptr;
}

/// Moves `op` in front of `place` in the same block, if all that it uses is known there.
LogicalResult hoist(Operation *op, Operation *place) {
  DominanceInfo dominance;
  WalkResult result = op->walk([&](Operation *inner) -> WalkResult {
    return success(llvm::all_of(inner->getOperands(), [&](Value operand) {
      return op->isAncestor(operand.getParentBlock()->getParentOp()) ||
             dominance.properlyDominates(operand, place);
    }));
  });
  if (!result.wasInterrupted())
    op->moveBefore(place);
  return failure(result.wasInterrupted());
}

LogicalResult passProgramKey(Operation *op, Operation *compile) {
  Value key = compile->getResults().back();
  while (key && !key.getParentBlock()->findAncestorOpInBlock(*op))
    key = findOutside(key);
  if (!key)
    return op->emitError(
        "the op needs the key of the compiled program, which its launch does not return");
  Operation *source = key.getDefiningOp(), *place = source->getBlock()->findAncestorOpInBlock(*op);
  if (!source->isBeforeInBlock(place) && failed(hoist(source, place)))
    return op->emitError(
        "the op needs the key of the compiled program, which cannot be compiled before it");
  op->setOperand(0, key);
  return success();
}

struct EmbeddingProgramKey : impl::EmbeddingProgramKeyBase<EmbeddingProgramKey> {
  using Base::Base;

  void runOnOperation() override {
    SmallVector<Operation *> compiles, preparations;
    getOperation().walk([&](Operation *op) {
      if (isa<_TPUCompileMlirOp>(op))
        compiles.push_back(op);
      else if (op->getNumOperands() != 0 &&
               (op->hasAttr("mini_batch_splits") || op->hasAttr("mini_batch_in_csr")))
        preparations.push_back(op);
    });
    for (Operation *op : preparations)
      if (Operation *compile = findNearestCompile(op, compiles);
          compile && failed(passProgramKey(op, compile)))
        return signalPassFailure();
  }
};

} // namespace

} // namespace skerry::xla
