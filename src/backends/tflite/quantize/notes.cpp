// The passes that write, use and remove the notes of the quantizer's pipeline.
#include "backends/tflite/quantize/notes.h"

#include "backends/tflite/legalize/fake_quant_pairs.h"
#include "backends/tflite/quantize/judge.h"
#include "backends/tflite/quantize/layer_modes.h"
#include "backends/tflite/quantize/mixed_widths.h"
#include "backends/tflite/quantize/passes.h"
#include "backends/tflite/quantize/scheme.h"

namespace skerry::quantize {

#define GEN_PASS_DEF_MARKTRAINED
#define GEN_PASS_DEF_STRIPNOTES
#include "backends/tflite/quantize/passes.h.inc"

constexpr StringRef kIsTrained = "skerry.is_trained";

bool isTrained(Operation *op) {
  auto module = op->getParentOfType<ModuleOp>();
  return module && module->hasAttr(kIsTrained);
}

namespace {

struct MarkTrained : impl::MarkTrainedBase<MarkTrained> {
  using Base::Base;

  void runOnOperation() override {
    getOperation().walk([&](Operation *op) {
      if (legalize::isFakeQuant(op))
        getOperation()->setAttr(kIsTrained, UnitAttr::get(&getContext()));
    });
  }
};

struct StripNotes : impl::StripNotesBase<StripNotes> {
  using Base::Base;

  void runOnOperation() override {
    getOperation().walk([](Operation *op) {
      for (StringRef note : {kIsTrained, kKeepFloat, kLayerMode, kChoice, kWide})
        op->removeAttr(note);
    });
  }
};

} // namespace

} // namespace skerry::quantize
