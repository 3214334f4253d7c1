// Overlaps a TPU program's compilation, and the layout of its inputs, with other work.
#include "backends/xla/clustering/op_group.h"
#include "backends/xla/passes.h"
#include "backends/xla/runtime/compile_metadata.h"
#include "dialects/tf/runtime_ops.h"
#include "dialects/tf_device/regions.h"

namespace skerry::xla {

#define GEN_PASS_DEF_TPUDYNAMICLAYOUT
#define GEN_PASS_DEF_MOVETPUCOMPILETOFRONT
#include "backends/xla/passes.h.inc"

namespace {

using namespace tf;
using namespace tf_device;

/// Whether `value` is a batch that an iterator makes on a host.
bool isHostBatch(Value value) {
  auto next = value.getDefiningOp<IteratorGetNextOp>();
  if (!next || deviceTypeOf(deviceOf(next)) != "CPU")
    return false;
  Value iterator = next.getIterator();
  while (auto identity = iterator.getDefiningOp<IdentityOp>())
    iterator = identity.getInput();
  return deviceTypeOf(deviceOf(iterator)) == "CPU";
}

/// A batch on its way to a core.
struct Feed {
  OpOperand *use;
  StringRef device;
};

/// The batches behind an `operand` of the execute in `launch`; none unless all are from a host.
SmallVector<Feed> findFeeds(OpOperand &operand, LaunchOp launch) {
  SmallVector<Feed> feeds;
  if (auto replicate = launch->getParentOfType<ReplicateOp>(); !replicate) {
    feeds.push_back({&operand, launch.getDevice()});
  } else if (ArrayAttr devices = findAliasedDevices(replicate, launch.getDevice());
             devices && findReplicateOf(operand.get()) == replicate) {
    for (auto [use, device] :
         llvm::zip(replicate.getOperandsFor(cast<BlockArgument>(operand.get())),
                   devices.getAsValueRange<StringAttr>()))
      feeds.push_back({&use, device});
  }
  if (!llvm::all_of(feeds, [](Feed feed) { return isHostBatch(feed.use->get()); }))
    feeds.clear();
  return feeds;
}

/// Lets the compiler choose the layout of the batches of `execute`, and the host copy them into it.
LogicalResult relayOut(Operation *execute, LaunchOp launch, Operation *compile) {
  Value program = execute->getOperands().back();
  OpBuilder afterCompile(execute->getContext());
  afterCompile.setInsertionPointAfterValue(program);
  SmallVector<unsigned> relaid;
  for (OpOperand &operand : execute->getOpOperands().drop_back()) {
    SmallVector<Feed> feeds = findFeeds(operand, launch);
    if (feeds.empty())
      continue;
    relaid.push_back(operand.getOperandNumber());
    auto layout = create<TPUGetLayoutOp>(
        afterCompile, compile->getLoc(),
        RankedTensorType::get(kDynamicDim, afterCompile.getI64Type()), program,
        {{"index", afterCompile.getI64IntegerAttr(relaid.back())},
         {"is_output", afterCompile.getBoolAttr(false)}});
    for (auto [use, device] : feeds) {
      OpBuilder builder(use->getOwner() == execute ? launch : use->getOwner());
      auto copy = create<TPUCopyWithLayoutOp>(builder, execute->getLoc(), use->get().getType(),
                                              {use->get(), layout.getResult()});
      setDevice(copy, device);
      use->set(copy.getResult());
    }
  }
  return relaid.empty() ? success() : editMetadata(compile, [&](proto::CompileMetadata &metadata) {
    for (auto [index, argument] : llvm::enumerate(findArguments(execute, metadata)))
      if (llvm::binary_search(relaid, index))
        argument->set_unrestricted_layout(true);
  });
}

struct TpuDynamicLayout : impl::TpuDynamicLayoutBase<TpuDynamicLayout> {
  using Base::Base;

  void runOnOperation() override {
    getOperation().walk([&](LaunchOp launch) {
      Operation *execute = findWrappedOp(launch);
      if (!isa_and_present<TPUExecuteOp, TPUExecuteAndUpdateVariablesOp>(execute))
        return;
      // Another user of the program would not know about the layout.
      Operation *compile = findCompile(execute);
      if (compile && execute->getOperands().back().hasOneUse() &&
          !compile->getParentOfType<ReplicateOp>() && failed(relayOut(execute, launch, compile)))
        signalPassFailure();
    });
  }
};

struct MoveTpuCompileToFront : impl::MoveTpuCompileToFrontBase<MoveTpuCompileToFront> {
  using Base::Base;

  void runOnOperation() override {
    getOperation().walk([](Block *block) {
      SmallVector<Operation *> bare, launched;
      for (Operation &op : *block)
        if (isa<_TPUCompileMlirOp>(op))
          bare.push_back(&op);
        else if (isa<LaunchOp>(op) && llvm::hasNItems(blockOf(&op), 2) &&
                 isa<_TPUCompileMlirOp>(blockOf(&op).front()))
          launched.push_back(&op);
      for (Operation *op : llvm::concat<Operation *>(llvm::reverse(launched), llvm::reverse(bare)))
        if (llvm::none_of(findInputs(op), [&](Value input) {
              return isa<OpResult>(input) && input.getParentBlock() == block;
            }))
          op->moveBefore(&block->front());
    });
  }
};

} // namespace

} // namespace skerry::xla
