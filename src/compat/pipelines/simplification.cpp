#include "compat/pipelines/simplification.h"

#include "backends/tensorflow/graph/passes.h"
#include "compat/graph/passes.h"
#include "compat/islands/passes.h"
#include "compat/layout/passes.h"
#include "compat/shapes/passes.h"

#include "mlir/Pass/PassManager.h"
#include "mlir/Pass/PassRegistry.h"
#include "mlir/Transforms/Passes.h"

namespace skerry {

namespace {

struct StandardFlags : PassPipelineOptions<StandardFlags> {
  Option<bool> inlinesCalls{*this, "enable-inliner", llvm::cl::desc("Inline calls")};
  Option<bool> rewritesXlaCalls{
      *this, "enable-stablehlo-shape-propagation",
      llvm::cl::desc("Write shapes into the module of each XlaCallModule")};
};

struct LayoutFlags : PassPipelineOptions<LayoutFlags> {
  Option<std::string> forcedFormat{
      *this, "force-data-format", llvm::cl::desc("NHWC or NCHW, for all ops whatever the devices")};
  Option<bool> keepsOps{*this, "skip-fold-transpose-in-ops",
                        llvm::cl::desc("Move transposes only across elementwise ops")};
};

void addLayoutPasses(OpPassManager &passes, const LayoutFlags &flags) {
  OpPassManager &functions = passes.nest<FuncOp>();
  functions.addPass(compat::createLayoutAssignment({.forcedFormat = flags.forcedFormat}));
  for (const char *direction : {"begin", "end"})
    functions.addPass(
        compat::createMoveTransposes({.direction = direction, .foldsIntoOps = !flags.keepsOps}));
}

/// Cleans up `tf` IR without changing its kinds of control flow or state.
void addStandardPasses(OpPassManager &passes, const StandardFlags &flags) {
  passes.addNestedPass<FuncOp>(compat::createPruneGraphs());
  passes.addNestedPass<FuncOp>(compat::createCoarsenIslands());
  passes.addNestedPass<FuncOp>(compat::createMaterializePassthrough());
  passes.addNestedPass<FuncOp>(createCanonicalizerPass());
  passes.addPass(compat::createShapeInference({.rewritesXlaCalls = flags.rewritesXlaCalls}));
  if (flags.inlinesCalls)
    passes.addPass(createInlinerPass());
  passes.addPass(createSymbolDCEPass());
  passes.addNestedPass<FuncOp>(tensorflow::createOptimize());
  passes.addNestedPass<FuncOp>(createCSEPass());
}

} // namespace

void registerSimplificationPipelines() {
  PassPipelineRegistration<StandardFlags>(
      "tf-standard-pipeline",
      "Canonicalize, infer shapes, optimize, and remove what is dead or repeated",
      addStandardPasses);
  PassPipelineRegistration<LayoutFlags>(
      "tf-layout-optimization",
      "Choose the data format of ops on images, and cancel the transposes between them",
      addLayoutPasses);
}

} // namespace skerry
