// The order of the passes for each mode of quantization.
#include "backends/tflite/quantize/pipeline.h"

#include "backends/tflite/optimize/passes.h"
#include "backends/tflite/pipeline.h"
#include "backends/tflite/quantize/calibrator.h"
#include "backends/tflite/quantize/passes.h"
#include "dialects/tfl/ops.h"
#include "support/text.h"

#include "mlir/Transforms/Passes.h"

namespace skerry::quantize {

void addPassesBeforeLowering(OpPassManager &passes, const QuantizeOptions &options) {
  passes.addPass(createMarkTrained());
  if (options.hasIntegerActivations())
    passes.addNestedPass<FuncOp>(createAdoptFakeQuant({.bits = options.activationBits()}));
  if (options.wantsIntegersThroughout())
    passes.addNestedPass<FuncOp>(createApproximateSoftplus());
}

/// Leaves a float model with its ranges, its fitted weights and the modes of its ops.
static std::shared_ptr<Calibrator> addCalibrationPasses(OpPassManager &passes,
                                                        const QuantizeOptions &options) {
  passes.addPass(createPrepareFloatModel(
      {.needsRanges = options.hasIntegerActivations() && !options.samples}));
  auto describe = [](const LayerChoice &layer) {
    return formatted("{0}={1}", layer.name, nameOf(layer.mode));
  };
  passes.addPass(createKeepInFloat({.layers = llvm::map_to_vector(options.layers, describe),
                                    .keepsUpdates = !options.wantsIntegersThroughout(),
                                    .keepsConvergence = options.mode != Quantization::Float16,
                                    .keepsExactConstants = !options.hasIntegerActivations()}));
  if (options.perTensor != PerTensor::All)
    passes.addPass(
        createGatherToLookup({nameOf(options.mode).str(), options.wantsIntegersThroughout()}));
  if (options.mode == Quantization::Int16x8)
    passes.addPass(createAddZeroBiases());
  if (!options.samples)
    return nullptr;
  if (!options.hasIntegerActivations() && options.mode != Quantization::Float16)
    passes.addPass(createBalanceByWeights()); // while the small weights are not rounded away
  auto calibrator = std::make_shared<Calibrator>(options);
  passes.addPass(createCalibrateWith(calibrator));
  return calibrator;
}

static void addWeightPasses(OpPassManager &passes, const QuantizeOptions &options,
                            Quantization mode) {
  bool usesFloat16 = mode == Quantization::Float16;
  // A constant in float16 costs an operator and a tensor, and the smallest are often epsilons.
  constexpr int64_t kLeastHalved = 128;
  bool keepsTrainedWeights = mode == Quantization::Weights && options.perTensor == PerTensor::None;
  if (usesFloat16 || keepsTrainedWeights)
    passes.addNestedPass<FuncOp>(
        createPairExactWeights({.keepsFourBits = keepsTrainedWeights && options.keepsFourBits}));
  if (!usesFloat16)
    passes.addPass(createBalanceByWeights());
  if (mode == Quantization::Int4) // and the weights that it leaves become int8
    passes.addPass(createPrepareBlockwise());
  OpPassManager &functions = passes.nest<FuncOp>();
  functions.addPass(
      createPrepareDynamicRange({.prefersPerTensor = options.perTensor == PerTensor::All,
                                 .isDensePerTensor = options.perTensor == PerTensor::Dense,
                                 .usesFloat16 = usesFloat16,
                                 .isWeightsOnly = mode == Quantization::Weights,
                                 .leastElements = usesFloat16 ? kLeastHalved : -1}));
  AbsorbPairsOptions absorbing{.isDynamicRange = true,
                               .isWeightsOnly = usesFloat16 || mode == Quantization::Weights,
                               .prefersSpeed = true};
  if (mode == Quantization::Weights) // its kernel for int8 weights would round its input
    absorbing.blockedOps = {tfl::TransposeConvOp::getOperationName().str()};
  functions.addPass(createAbsorbPairs(absorbing));
  functions.addPass(createPostQuantize({.keepsPorts = true}));
}

static void addIntegerPasses(OpPassManager &passes, const QuantizeOptions &options) {
  unsigned bits = options.activationBits();
  if (options.wantsIntegersThroughout()) {
    passes.addNestedPass<FuncOp>(createExpandForIntegers({.isWide = bits == 16}));
    passes.addPass(createShareCarriedRanges());
  }
  if (options.mayMixWidths())
    passes.addPass(createWidenActivations({.hasIntegerInputs = options.inputType != DType::F32}));
  OpPassManager &functions = passes.nest<FuncOp>();
  functions.addPass(createQuantizeTables());
  functions.addPass(
      createPrepareQuantize({.isSigned = true,
                             .activationBits = bits,
                             .biasBits = options.biasType == DType::I32 ? 32 : 4 * bits,
                             .isPostTraining = true,
                             .isPerTensor = options.perTensor == PerTensor::All,
                             .isDensePerTensor = options.perTensor == PerTensor::Dense,
                             .keepsFourBits = options.keepsFourBits}));
  functions.addPass(createAbsorbPairs());
  functions.addPass(createModifyIoNodes(
      {.types = {nameOf(options.inputType).str(), nameOf(options.outputType).str()}}));
  functions.addPass(createPostQuantize({.keepsPorts = true}));
  if (options.wantsIntegersThroughout()) {
    passes.addPass(createQuantizeCarriers());
    passes.addNestedPass<FuncOp>(createCompareIntegers());
    passes.addNestedPass<FuncOp>(createUpdateInBytes());
  }
  passes.addNestedPass<FuncOp>(createClampBeforeQuantizing());
  passes.addNestedPass<FuncOp>(createCSEPass());
  passes.addPass(createCheckPorts({.checksInputs = options.inputType != DType::F32,
                                   .checksOutputs = options.outputType != DType::F32,
                                   .isCalibrated = options.samples != nullptr}));
}

static void addModePasses(OpPassManager &passes, const QuantizeOptions &options,
                          Quantization mode) {
  if (hasIntegerActivations(mode))
    addIntegerPasses(passes, options);
  else
    addWeightPasses(passes, options, mode);
}

/// The model's mode, and then those that only some layers have.
static SmallVector<Quantization> listModes(const QuantizeOptions &options) {
  SmallVector<Quantization> modes = {*options.mode};
  SmallVector<LayerMode> others = options.listFallbacks();
  llvm::append_range(others, llvm::map_range(options.layers, std::mem_fn(&LayerChoice::mode)));
  for (LayerMode mode : others)
    if (mode && !hasIntegerActivations(*mode) && !llvm::is_contained(modes, *mode))
      modes.push_back(*mode);
  return modes;
}

void addRoundingPasses(OpPassManager &passes, const QuantizeOptions &options) {
  passes.addPass(createTieModes({nameOf(options.mode).str()}));
  SmallVector<Quantization> modes = listModes(options);
  for (Quantization mode : modes) {
    if (modes.size() > 1 || options.mayMixWidths())
      passes.addPass(createSelectLayers({nameOf(mode).str(), nameOf(options.mode).str()}));
    addModePasses(passes, options, mode);
  }
  passes.addNestedPass<FuncOp>(optimize::createAvoidKernelFaults());
  addFinalPasses(passes);
}

std::shared_ptr<Calibrator> addQuantizePasses(OpPassManager &passes,
                                              const QuantizeOptions &options) {
  std::shared_ptr<Calibrator> calibrator = addCalibrationPasses(passes, options);
  addRoundingPasses(passes, options);
  passes.addPass(createStripNotes());
  return calibrator;
}

} // namespace skerry::quantize
