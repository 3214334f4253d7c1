#include "compat/simplify_fixtures.h"

#include "compat/decompose/passes.h"

#include "mlir/Pass/PassManager.h"
#include "mlir/Pass/PassRegistry.h"

namespace skerry::tools {

void registerSimplifyFixtures() {
  PassPipelineRegistration<>(
      "test-tf-lower-tf", "The same as --tf-decompose-ops",
      [](OpPassManager &passes) { passes.addNestedPass<FuncOp>(compat::createDecomposeOps()); });
}

} // namespace skerry::tools
