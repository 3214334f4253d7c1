// Inlining copies a function for each call, so a small model can grow exponentially.
#include "passes/control/passes.h"
#include "support/error.h"
#include "support/text.h"

#include "llvm/ADT/SCCIterator.h"
#include "mlir/Analysis/CallGraph.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/Passes.h"

namespace skerry::control {

#define GEN_PASS_DEF_INLINECALLS
#include "passes/control/passes.h.inc"

namespace {

/// Passes and printers recurse into regions, and along the locations that calls leave behind.
constexpr uint64_t kDeepest = 256;
constexpr uint64_t kMostAddedOps = 4'000'000;

/// Of a function with all its calls inlined.
struct Extent {
  uint64_t ops = 0, depth = 0;
};

struct InlineCalls : impl::InlineCallsBase<InlineCalls> {
  using Base::Base;

  void runOnOperation() override {
    if (failed(check(getAnalysis<CallGraph>())))
      return signalPassFailure();
    // A frozen graph has nothing to inline, which the inliner takes several walks to find out.
    if (llvm::hasSingleElement(getOperation().getOps<FuncOp>()))
      return;
    OpPassManager inliner(ModuleOp::getOperationName());
    inliner.addPass(createInlinerPass({}, /*defaultPipelineBuilder=*/nullptr));
    if (failed(runPipeline(inliner, getOperation())))
      signalPassFailure();
  }

  LogicalResult check(const CallGraph &graph) {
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

} // namespace skerry::control
