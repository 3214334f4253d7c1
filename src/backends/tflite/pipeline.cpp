#include "backends/tflite/pipeline.h"

#include "backends/tflite/devices/passes.h"
#include "backends/tflite/legalize/passes.h"
#include "backends/tflite/optimize/passes.h"
#include "prepare/passes.h"

#include "mlir/Transforms/Passes.h"

namespace skerry {

void addLowerPasses(OpPassManager &passes) {
  passes.addPass(prepare::createNameAnonymousVariables());
  passes.addPass(prepare::createUnfreezeMutableGlobalTensors());
  passes.addPass(legalize::createLegalizeHashtables({.staticOnly = true}));
  OpPassManager &functions = passes.nest<FuncOp>();
  functions.addPass(prepare::createCaseToIf());
  functions.addPass(prepare::createLowerTensorLists());
  functions.addPass(legalize::createIdentifyDilatedConv());
  functions.addPass(legalize::createUnflattenProducts());
  functions.addPass(devices::createShortenFormulas());
  functions.addPass(legalize::createDecomposeTf());
  functions.addPass(prepare::createSimplifyControlFlow());
  functions.addPass(prepare::createFoldConstants());
  functions.addPass(devices::createReplaceLoops());
  functions.addPass(legalize::createGuardLoops());
  functions.addPass(legalize::createLowerTf());
}

void addFinalPasses(OpPassManager &passes) {
  OpPassManager &functions = passes.nest<FuncOp>();
  functions.addPass(devices::createOrderOperators());
  functions.addPass(devices::createResetStates());
  functions.addPass(optimize::createProtectSharedBuffers());
}

void addOptimizePasses(OpPassManager &passes, bool staysFloat) {
  passes.addPass(optimize::createMarkTiedWeights());
  passes.addNestedPass<FuncOp>(
      optimize::createOptimize({.mergesConstants = false, .isPortable = true}));
  passes.addNestedPass<FuncOp>(optimize::createSkipUnreadWork());
  if (staysFloat)
    passes.addNestedPass<FuncOp>(optimize::createTuneFloatKernels());
  passes.addNestedPass<FuncOp>(optimize::createGuardSizes());
  if (staysFloat) // otherwise it follows quantization
    passes.addNestedPass<FuncOp>(optimize::createAvoidKernelFaults());
  passes.addNestedPass<FuncOp>(devices::createReplaceOperators());
  passes.addNestedPass<FuncOp>(createCSEPass());
  passes.addPass(legalize::createOutlineControlFlow());
  passes.addPass(legalize::createInsertCallOnce());
  if (staysFloat) // otherwise they follow quantization
    addFinalPasses(passes);
  passes.addNestedPass<FuncOp>(legalize::createRuntimeVerify());
}

} // namespace skerry
