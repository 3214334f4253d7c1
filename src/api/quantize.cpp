#include "api/quantize.h"

#include "api/compile.h"
#include "api/describe_signatures.h"
#include "api/quantize_report.h"
#include "backends/tflite/optimize/passes.h"
#include "backends/tflite/quantize/channel_balance.h"
#include "backends/tflite/quantize/constants.h"
#include "backends/tflite/quantize/exact_values.h"
#include "backends/tflite/quantize/kernel_limits.h"
#include "backends/tflite/quantize/passes.h"
#include "backends/tflite/quantize/saturation.h"
#include "dialects/quantfork/ops.h"
#include "dialects/tfl/versions.h"
#include "formats/tflite/buffers.h"
#include "kernels/cast.h"
#include "support/text.h"

#include "mlir/Transforms/Passes.h"

namespace skerry {

using namespace quantize;

/// Marks a module that was trained with fake quantization, which the lowering spells out.
constexpr StringRef kIsTrained = "skerry.is_trained";

static bool hasIntegerActivations(const QuantizeOptions &options) {
  return options.mode == Quantization::Int8 || options.mode == Quantization::Int16x8;
}

template <typename... Ops>
static bool containsAny(ModuleOp module) {
  return module.walk([](Operation *op) { return WalkResult(failure(isa<Ops...>(op))); })
      .wasInterrupted();
}

static Error runOnFunctions(ModuleOp module, std::unique_ptr<Pass> pass) {
  return runStage(module,
                  [&](OpPassManager &passes) { passes.addNestedPass<FuncOp>(std::move(pass)); });
}

Error checkOptions(const QuantizeOptions &options, bool writesTflite) {
  if (options.mode && !writesTflite)
    return fail("only a .tflite can be quantized\nWrite one, or leave out --quantize.");
  if (!options.mode && (options.samples || !options.keptInFloat.empty()))
    return fail("--calibration and --keep-float have no effect without --quantize\nAdd --quantize "
                "int8, or another mode.");
  for (DType dtype : {options.inputType, options.outputType}) {
    bool isWide = dtype == DType::I16;
    if (dtype != DType::F32 &&
        options.mode != (isWide ? Quantization::Int16x8 : Quantization::Int8))
      return fail("inputs and outputs of {0} need activations of that width\nUse --quantize {1}, "
                  "or change --io-type.",
                  nameOf(dtype), isWide ? "int16x8" : "int8");
  }
  return Error::success();
}

Error adoptTrainedRanges(ModuleOp module, const QuantizeOptions &options) {
  if (options.mode && containsAny<tf::FakeQuantWithMinMaxArgsOp, tf::FakeQuantWithMinMaxVarsOp,
                                  tf::FakeQuantWithMinMaxVarsPerChannelOp>(module))
    module->setAttr(kIsTrained, UnitAttr::get(module.getContext()));
  return options.mode == Quantization::Int8 ? runOnFunctions(module, createAdoptFakeQuant())
                                            : Error::success();
}

/// Weights that a .tflite holds as float16 become plain constants again.
static void widenFloat16(ModuleOp module) {
  module.walk([](tfl::DequantizeOp op) {
    if (std::optional<Tensor> halves = findConstant(op.getInput());
        halves && halves->dtype() == DType::F16) {
      OpBuilder builder(op);
      op.getResult().replaceAllUsesWith(
          tfl::createConstant(builder, op.getLoc(), kernels::cast(*halves, DType::F32)));
    }
  });
  module.walk(eraseUnusedConversions);
}

/// Each step of an unrolled loop has its own copy of the weights, which the writer stores once.
/// They must stay equal, and one tensor also needs only one list of scales.
static void mergeEqualWeights(ModuleOp module) {
  std::vector<Operation *> constants;
  std::vector<Tensor> tensors;
  module.walk([&](Operation *op) {
    if (std::optional<Tensor> floats =
            op->getNumResults() == 1 ? findFloats(op->getResult(0)) : std::nullopt) {
      constants.push_back(op);
      tensors.push_back(*floats);
    }
  });
  auto pointers = llvm::to_vector_of<const Tensor *>(llvm::make_pointer_range(tensors));
  for (auto [op, first] : llvm::zip(constants, formats::lite::findFirstEqual(pointers)))
    op->setAttr("value", constants[first]->getAttr("value"));
  module.walk(hoistConstants);
}

static Error markKeptInFloat(ModuleOp module, ArrayRef<std::string> names) {
  for (StringRef name : names) {
    std::string part = formatted("/{0}/", name.trim('/'));
    bool isFound = false;
    module.walk([&](Operation *op) {
      std::string path = formatted("/{0}/", findLayerName(op));
      llvm::replace(path, ';', '/'); // TensorFlow's converter joins the names of fused nodes
      if (!findOperatorName(op).empty() &&
          (findOperatorName(op) == name || StringRef(path).contains(part))) {
        op->setAttr(kKeepFloat, UnitAttr::get(op->getContext()));
        isFound = true;
      }
    });
    if (!isFound)
      return fail("no layer is called {0}\nGive --keep-float a name from the list of costliest "
                  "layers, a part of one between slashes, or an operator such as SOFTMAX.",
                  quote(name));
  }
  return Error::success();
}

static Error shrinkWeights(ModuleOp module, bool usesFloat16) {
  // A constant in float16 costs an operator and a tensor, and the smallest are often epsilons.
  constexpr int64_t kLeastHalved = 128;
  if (usesFloat16 && module->hasAttr(kIsTrained))
    module.walk(pairExactWeights);
  if (!usesFloat16)
    balanceByWeights(module);
  return runStage(module, [&](OpPassManager &passes) {
    OpPassManager &functions = passes.nest<FuncOp>();
    functions.addPass(createPrepareDynamicRange(
        {.usesFloat16 = usesFloat16, .leastElements = usesFloat16 ? kLeastHalved : -1}));
    functions.addPass(createAbsorbPairs({.isDynamicRange = true, .isWeightsOnly = usesFloat16}));
    functions.addPass(createPostQuantize({.keepsPorts = true}));
  });
}

static Error makeIntegers(ModuleOp module, const QuantizeOptions &options,
                          ArrayRef<LayerGroup> groups) {
  bool isWide = options.mode == Quantization::Int16x8;
  SKERRY_TRY(runOnFunctions(
      module, createPrepareQuantize({.isSigned = true,
                                     .activationBits = isWide ? 16U : 8U,
                                     .biasBits = isWide ? 64U : 32U,
                                     .isPostTraining = true,
                                     .keepsTrainedSteps = module->hasAttr(kIsTrained)})));

  llvm::for_each(groups, correctBiases);
  SKERRY_TRY(runStage(module, [&](OpPassManager &passes) {
    OpPassManager &functions = passes.nest<FuncOp>();
    functions.addPass(createAbsorbPairs());
    functions.addPass(createModifyIoNodes(
        {.types = {nameOf(options.inputType).str(), nameOf(options.outputType).str()}}));
    functions.addPass(createPostQuantize({.keepsPorts = true}));
  }));
  module.walk(clampBeforeQuantizing);
  return runOnFunctions(module, createCSEPass());
}

static Error checkPorts(ModuleOp module, const QuantizeOptions &options) {
  for (FuncOp function : findSignatures(module)) {
    Signature signature = describeSignature(function);
    for (auto [ports, dtype] : {std::pair(&signature.inputs, options.inputType),
                                std::pair(&signature.outputs, options.outputType)})
      for (const Port &port : *ports)
        if (port.dtype == DType::F32 && dtype != DType::F32)
          return fail("{0} has no range that integers could stand for\nLeave out --io-type{1}.",
                      quote(port.key), options.samples ? "" : ", or add --calibration");
  }
  return Error::success();
}

Expected<QuantizeReport> quantizeModel(ModuleOp module, const QuantizeOptions &options) {
  if (!options.mode)
    return QuantizeReport();
  SKERRY_TRY(tfl::checkVersionsAreKnown(module));
  if (containsAny<tfl::PseudoQconstOp>(module))
    return fail("it is quantized already\nQuantize the float model that it was made from.");
  if (hasIntegerActivations(options) && !options.samples &&
      !containsAny<tfl::QuantizeOp, quantfork::StatsOp>(module))
    return fail("integer activations need samples of the inputs, to measure their ranges\n"
                "Add --calibration samples.npz, or use --quantize dynamic, which needs none.");
  module.getContext()
      ->loadDialect<arith::ArithDialect, quant::QuantDialect, quantfork::QuantforkDialect>();
  widenFloat16(module);
  mergeEqualWeights(module);
  SKERRY_TRY(markKeptInFloat(module, options.keptInFloat));
  keepReturnedConstantsInFloat(module);
  if (options.mode != Quantization::Float16)
    keepConvergenceInFloat(module);
  if (options.mode == Quantization::Int16x8)
    addZeroBiases(module);

  Calibration calibration(module, options);
  std::vector<LayerGroup> groups;
  std::optional<FloatReference> reference;
  if (options.samples) {
    if (hasIntegerActivations(options))
      groups = SKERRY_TRY(calibration.recordRanges(options.mode == Quantization::Int8 ? 8 : 16));
    else
      SKERRY_TRY(calibration.readSamples(nullptr));
    reference.emplace(module);
  }

  QuantizeReport report;
  if (hasIntegerActivations(options)) {
    SKERRY_TRY(makeIntegers(module, options, groups));
    SKERRY_TRY(checkPorts(module, options));
  } else {
    SKERRY_TRY(shrinkWeights(module, options.mode == Quantization::Float16));
  }
  SKERRY_TRY(runOnFunctions(module, optimize::createAvoidKernelFaults()));
  SKERRY_TRY(runOnFunctions(module, optimize::createProtectSharedBuffers()));
  if (hasIntegerActivations(options))
    report.floatOps = countFloatOps(module);
  if (reference)
    SKERRY_TRY(reference->compare(calibration, report));
  module.walk([](Operation *op) { op->removeAttr(kKeepFloat); });
  module->removeAttr(kIsTrained);
  return report;
}

} // namespace skerry
