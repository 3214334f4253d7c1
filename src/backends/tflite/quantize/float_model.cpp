// The passes that make a float model ready to be quantized, and mark what must stay in float.
#include "backends/tflite/quantize/constants.h"
#include "backends/tflite/quantize/exact_values.h"
#include "backends/tflite/quantize/kernel_limits.h"
#include "backends/tflite/quantize/layer_modes.h"
#include "backends/tflite/quantize/passes.h"
#include "dialects/diagnostics.h"
#include "dialects/tfl/versions.h"
#include "formats/tflite/buffers.h"
#include "kernels/cast.h"

namespace skerry::quantize {

#define GEN_PASS_DEF_PREPAREFLOATMODEL
#define GEN_PASS_DEF_KEEPINFLOAT
#include "backends/tflite/quantize/passes.h.inc"

namespace {

template <typename... Ops>
bool containsAny(ModuleOp module) {
  return module.walk([](Operation *op) { return WalkResult(failure(isa<Ops...>(op))); })
      .wasInterrupted();
}

Error checkIsQuantizable(ModuleOp module, bool needsRanges) {
  SKERRY_TRY(tfl::checkVersionsAreKnown(module));
  if (containsAny<tfl::PseudoQconstOp>(module))
    return fail("it is quantized already\nQuantize the float model that it was made from.");
  if (needsRanges && !containsAny<tfl::QuantizeOp, quantfork::StatsOp>(module))
    return fail("integer activations need samples of the inputs, to measure their ranges\n"
                "Add --calibration samples.npz, or use --quantize dynamic, which needs none.");
  return Error::success();
}

/// Weights that a .tflite holds as float16 become plain constants again.
void widenFloat16(ModuleOp module) {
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
void mergeEqualWeights(ModuleOp module) {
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

Error applyLayerChoices(ModuleOp module, ArrayRef<std::string> choices) {
  for (StringRef text : choices)
    SKERRY_TRY(applyLayerChoice(module, SKERRY_TRY(parseLayerChoice(text))));
  return Error::success();
}

struct PrepareFloatModel : impl::PrepareFloatModelBase<PrepareFloatModel> {
  using Base::Base;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    if (failed(reportVerbatim(&getContext(), checkIsQuantizable(module, needsRanges))))
      return signalPassFailure();
    widenFloat16(module);
    mergeEqualWeights(module);
  }
};

struct KeepInFloat : impl::KeepInFloatBase<KeepInFloat> {
  using Base::Base;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    if (failed(reportVerbatim(&getContext(), applyLayerChoices(module, *layers))))
      return signalPassFailure();
    keepReturnedConstantsInFloat(module);
    if (keepsUpdates)
      keepUpdatesInFloat(module);
    if (keepsConvergence)
      keepConvergenceInFloat(module);
    if (keepsExactConstants) {
      keepExactConstantsInFloat(module);
      keepMaskedTablesInFloat(module);
    }
  }
};

} // namespace

} // namespace skerry::quantize
