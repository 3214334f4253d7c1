// Outlines the TPU islands of a TF1 graph into a nested module, where the bridge can work on them
// alone, and inlines them again afterwards.
#include "analysis/call_sites.h"
#include "backends/xla/islands/tpu_islands.h"
#include "backends/xla/passes.h"
#include "dialects/tf/ops.h"
#include "dialects/tf_device/attributes.h"
#include "dialects/tf_executor/ops.h"
#include "rewrite/outline.h"

namespace skerry::xla {

#define GEN_PASS_DEF_OUTLINETPUISLANDS
#define GEN_PASS_DEF_INLINETPUISLANDS
#include "backends/xla/passes.h.inc"

namespace {

using namespace tf_executor;

bool isCluster(IslandOp island) {
  return llvm::any_of(*island.getBody(), [](Operation &op) {
    return isa<tf::TPUReplicateMetadataOp>(op) || op.hasAttr(tf_device::kCompileDeviceType);
  });
}

FuncOp outline(IslandOp island, StringRef name) {
  SmallVector<Value> captures = findCaptures(island->getRegions());
  FuncOp function = outlineRegion(island.getBodyRegion(), name, captures);
  function.setNested();
  OpBuilder builder(island);
  builder.createBlock(&island.getBodyRegion());
  auto callee =
      SymbolRefAttr::get(builder.getContext(), kOutlinedModule, SymbolRefAttr::get(function));
  auto call = tf::create<tf::PartitionedCallOp>(builder, island.getLoc(), function.getResultTypes(),
                                                captures, {{"f", callee}});
  YieldOp::create(builder, island.getLoc(), call->getResults());
  return function;
}

struct OutlineTpuIslands : impl::OutlineTpuIslandsBase<OutlineTpuIslands> {
  using Base::Base;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    if (module.lookupSymbol(kOutlinedModule)) {
      module.emitError(
          "the islands are outlined already\nRun -tf-executor-tpu-v1-island-inlining first.");
      return signalPassFailure();
    }
    SmallVector<Operation *> islands;
    for (FuncOp function : module.getOps<FuncOp>())
      if (!function->removeAttr(kSkipOutlining))
        for (GraphOp graph : function.getOps<GraphOp>())
          llvm::append_range(islands, llvm::make_filter_range(graph.getOps<IslandOp>(), isCluster));
    SymbolTableCollection symbols;
    SetVector<FuncOp> needed = findReachedFunctions(islands, symbols);

    OpBuilder builder = OpBuilder::atBlockEnd(module.getBody());
    auto nested = ModuleOp::create(builder, module.getLoc(), kOutlinedModule);
    for (NamedAttribute attr : module->getDiscardableAttrs())
      if (attr.getName().strref().starts_with("tf."))
        nested->setAttr(attr.getName(), attr.getValue());
    // A function that a cluster calls is part of that cluster.
    for (unsigned outlined = 0; Operation *island : islands)
      if (!needed.contains(island->getParentOfType<FuncOp>()))
        nested.push_back(
            outline(cast<IslandOp>(island), formatted("{0}_func{1}", kOutlinedModule, outlined++)));
    for (FuncOp function : needed)
      nested.push_back(function.clone());

    SmallVector<Operation *> others;
    for (FuncOp function : module.getOps<FuncOp>())
      if (!needed.contains(function))
        others.push_back(function);
    SymbolTableCollection current;
    needed.set_subtract(findReachedFunctions(others, current));
    for (FuncOp function : needed)
      function.erase();
  }
};

struct InlineTpuIslands : impl::InlineTpuIslandsBase<InlineTpuIslands> {
  using Base::Base;

  void runOnOperation() override {
    SymbolTable outer(getOperation());
    auto nested = outer.lookup<ModuleOp>(kOutlinedModule);
    if (!nested)
      return;
    SymbolTable inner(nested);
    for (FuncOp function : nested.getOps<FuncOp>())
      if (outer.lookup(function.getName()) && failed(inner.renameToUnique(function, {&outer})))
        return signalPassFailure();
    DenseSet<Operation *> inlined;
    WalkResult result = getOperation().walk([&](tf::PartitionedCallOp call) -> WalkResult {
      if (call.getF().getRootReference() != kOutlinedModule)
        return success();
      auto callee = inner.lookup<FuncOp>(call.getF().getLeafReference());
      if (!callee || !callee.getBody().hasOneBlock() ||
          callee.getArgumentTypes() != call->getOperandTypes() ||
          callee.getResultTypes() != call->getResultTypes())
        return call.emitError("its function is not one block with the call's types\nKeep the "
                              "signatures of outlined islands.");
      inlineCall(call, callee);
      inlined.insert(callee);
      return success();
    });
    if (result.wasInterrupted())
      return signalPassFailure();
    for (FuncOp function : llvm::make_early_inc_range(nested.getOps<FuncOp>()))
      if (!inlined.contains(function))
        function->moveBefore(nested);
    nested.erase();
  }

  static void inlineCall(Operation *call, FuncOp callee) {
    OpBuilder builder(call);
    IRMapping mapping;
    mapping.map(callee.getArguments(), call->getOperands());
    for (Operation &op : callee.front().without_terminator())
      builder.clone(op, mapping);
    for (auto [result, returned] :
         llvm::zip(call->getResults(), callee.front().back().getOperands()))
      result.replaceAllUsesWith(mapping.lookup(returned));
    call->erase();
  }
};

} // namespace

} // namespace skerry::xla
