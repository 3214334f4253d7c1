// Inlining copies a function for each call, so a small model can grow exponentially.
#include "dialects/table/table_op.h"
#include "prepare/passes.h"
#include "support/error.h"
#include "support/text.h"

#include "llvm/ADT/SCCIterator.h"
#include "mlir/Analysis/CallGraph.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/Inliner.h"
#include "mlir/Transforms/InliningUtils.h"
#include "mlir/Transforms/Passes.h"

namespace skerry::prepare {

#define GEN_PASS_DEF_INLINECALLS
#include "prepare/passes.h.inc"

namespace {

/// Passes and printers recurse into regions, and along the locations that calls leave behind.
constexpr uint64_t kDeepest = 256;
constexpr uint64_t kMostAddedOps = 4'000'000;

/// Of a function with all its calls inlined.
struct Extent {
  uint64_t ops = 0, depth = 0;
};

/// MLIR splits a block at each call that it inlines, at a cost of all the ops that follow. In a
/// block of its own, none follow.
LogicalResult inlineAlone(CallOpInterface call, FuncOp callee, bool copiesBody) {
  Block *home = call->getBlock(), &alone = home->getParent()->emplaceBlock();
  Block::iterator place = std::next(call->getIterator());
  call->moveBefore(&alone, alone.end());
  // The place of a call is added to each op's, but tells only copies apart.
  Location location = call.getLoc();
  if (!copiesBody)
    call->setLoc(UnknownLoc::get(call.getContext()));
  InlinerInterface interface(call.getContext());
  LogicalResult result = inlineCall(interface, InlinerConfig().getCloneCallback(), call, callee,
                                    &callee.getBody(), copiesBody);
  home->getOperations().splice(place, alone.getOperations());
  alone.erase();
  call->setLoc(location);
  if (succeeded(result))
    call.erase();
  return result;
}

/// MLIR's own count makes a dictionary of the attributes of each op, which is slow.
DenseMap<Attribute, size_t> countSymbolUses(ModuleOp module) {
  DenseMap<Attribute, size_t> counts;
  auto countIn = [&](Attribute attr) {
    if (attr && !isa<StringAttr, IntegerAttr, FloatAttr, TypeAttr, ElementsAttr>(attr))
      attr.walk([&](SymbolRefAttr name) { ++counts[name]; });
  };
  module.getBodyRegion().walk([&](Operation *op) {
    auto row = dyn_cast<TableOp>(op);
    for (NamedAttribute attr : row ? op->getRawDictionaryAttrs() : op->getAttrDictionary())
      countIn(attr.getValue());
    for (unsigned slot = 0; row && slot < row.getSpec().attrs.size(); ++slot)
      if (llvm::is_contained({AttrKind::Func, AttrKind::Any}, row.getSpec().attrs[slot].kind))
        countIn(row.getAttrOrDefault(slot));
  });
  return counts;
}

/// Inlines the functions of one block that have no calls left, and erases those that nothing else
/// names. In `functions`, callees come before their callers.
void inlineLeaves(ModuleOp module, ArrayRef<FuncOp> functions) {
  DenseMap<Attribute, size_t> useCounts = countSymbolUses(module);
  DenseMap<Attribute, FuncOp> leaves;
  for (FuncOp function : functions) {
    SmallVector<CallOpInterface> calls;
    function.walk([&](CallOpInterface call) { calls.push_back(call); });
    bool isLeaf = function.getBody().hasOneBlock();
    for (CallOpInterface call : calls) {
      auto name = dyn_cast<SymbolRefAttr>(call.getCallableForCallee());
      FuncOp callee = leaves.lookup(name);
      bool isLastUse = callee && callee.isPrivate() && useCounts[name] == 1;
      if (!callee || failed(inlineAlone(call, callee, /*copiesBody=*/!isLastUse))) {
        isLeaf = false;
        continue;
      }
      --useCounts[name];
      if (isLastUse) {
        leaves.erase(name);
        callee.erase();
      }
    }
    if (isLeaf)
      leaves[SymbolRefAttr::get(function)] = function;
  }
}

struct InlineCalls : impl::InlineCallsBase<InlineCalls> {
  using Base::Base;

  void runOnOperation() override {
    SmallVector<FuncOp> functions;
    if (failed(check(CallGraph(getOperation()), functions)))
      return signalPassFailure();
    if (functions.size() > 1)
      inlineLeaves(getOperation(), functions);
    if (llvm::hasSingleElement(getOperation().getOps<FuncOp>()))
      return;
    // What is left may be recursive, have several blocks, or be unused.

    OpPassManager inliner(ModuleOp::getOperationName());
    inliner.addPass(createInlinerPass({}, /*defaultPipelineBuilder=*/nullptr));
    if (failed(runPipeline(inliner, getOperation())))
      signalPassFailure();
  }

  /// Also lists the module's own functions, callees first.
  LogicalResult check(const CallGraph &graph, SmallVectorImpl<FuncOp> &functions) {
    SymbolTableCollection symbols;
    DenseMap<Operation *, Extent> extents;
    uint64_t ownOps = 0, publicOps = 0;
    // Callees come before their callers.
    for (auto cycle = llvm::scc_begin(&graph); !cycle.isAtEnd(); ++cycle) {
      auto function = cycle->front()->isExternal()
                          ? nullptr
                          : dyn_cast<FuncOp>(cycle->front()->getCallableRegion()->getParentOp());
      if (!function)
        continue;
      if (cycle->size() > 1) // the inliner leaves alone only a function that calls itself directly
        return refuse(function, "calls itself by way of other functions");

      Extent extent;
      function.getBody().walk([&](Operation *op) {
        auto call = dyn_cast<CallOpInterface>(op);
        Extent callee = call ? extents.lookup(call.resolveCallableInTable(&symbols)) : Extent();
        uint64_t depth = callee.depth + 1;
        for (Operation *around = op->getParentOp(); around != function;
             around = around->getParentOp())
          ++depth;
        extent = {llvm::SaturatingAdd(extent.ops, callee.ops, uint64_t{1}),
                  std::max(extent.depth, depth)};
        ++ownOps;
      });
      extents[function] = extent;
      if (function->getParentOp() == getOperation())
        functions.push_back(function);
      if (extent.depth > kDeepest)
        return refuse(function,
                      formatted("nests calls, loops and branches more than {0} deep", kDeepest));
      if (llvm::SaturatingAdd(publicOps, extent.ops) > ownOps + kMostAddedOps)
        return refuse(
            function,
            formatted("would grow by more than {0:N} ops with its calls inlined", kMostAddedOps));
      publicOps += function.isPublic() ? extent.ops : 0;
    }
    return success();
  }

  static LogicalResult refuse(FuncOp function, const std::string &cause) {
    auto original = function->getAttrOfType<StringAttr>("tf._original_func_name");
    return emitError(
        function.getLoc(),
        formatted(
            "the function {0} {1}\nExpress the repetition as a loop, and export the model again.",
            quote(original ? original.getValue() : function.getName()), cause));
  }
};

} // namespace

} // namespace skerry::prepare
