#include "compat/simplify_fixtures.h"

#include "passes/simplify/passes.h"

#include "mlir/Pass/PassManager.h"
#include "mlir/Pass/PassRegistry.h"

namespace skerry::tools {

void registerSimplifyFixtures() {
  PassPipelineRegistration<>(
      "test-tf-lower-tf", "The same as --tf-decompose-ops",
      [](OpPassManager &passes) { passes.addNestedPass<FuncOp>(simplify::createDecomposeOps()); });
}

} // namespace skerry::tools
