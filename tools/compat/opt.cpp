#include "compat/analysis_fixtures.h"
#include "compat/model_fixtures.h"
#include "compat/simplify_fixtures.h"
#include "compat/tools.h"
#include "passes/graph/passes.h"
#include "pipelines/pipelines.h"

#include "llvm/Support/ToolOutputFile.h"
#include "llvm/Support/WithColor.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/MLProgram/IR/MLProgram.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Support/FileUtilities.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"

namespace skerry::tools {

int runOpt(int argc, char **argv) {
  DialectRegistry registry;
  registerDialects(registry);
  registry.insert<cf::ControlFlowDialect, ml_program::MLProgramDialect, scf::SCFDialect,
                  tensor::TensorDialect>();
  registerPasses();
  registerAnalysisFixtures();
  registerModelFixtures();
  registerSimplifyFixtures();
  auto [inputPath, outputPath] =
      registerAndParseCLIOptions(argc, argv, "TensorFlow's and TFLite's passes\n", registry);

  // Folded weights live outside the IR, and have to move into it to be printed.
  const MlirOptMainConfig requested = MlirOptMainConfig::createFromCLOptions();
  MlirOptMainConfig config = requested;
  config.setPassPipelineSetupFn([&](PassManager &passes) {
    if (failed(requested.setupPassPipeline(passes)))
      return failure();
    if (!passes.empty() && passes.getOpAnchorName() == ModuleOp::getOperationName())
      passes.addPass(graph::createEmbedWeights());
    return success();
  });

  std::string problem;
  std::unique_ptr<llvm::MemoryBuffer> input = openInputFile(inputPath, &problem);
  std::unique_ptr<llvm::ToolOutputFile> output =
      input ? openOutputFile(outputPath, &problem) : nullptr;
  if (!output) {
    llvm::WithColor::error() << problem << '\n';
    return 1;
  }
  if (failed(MlirOptMain(output->os(), std::move(input), registry, config)))
    return 1;
  output->keep();
  return 0;
}

} // namespace skerry::tools
