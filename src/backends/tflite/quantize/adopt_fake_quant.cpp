// Replaces the 8-bit fake quantization of activations by quantize and dequantize pairs, so that the
// ranges from training are kept.
#include "backends/tflite/legalize/fake_quant_pairs.h"
#include "backends/tflite/quantize/passes.h"

namespace skerry::quantize {

#define GEN_PASS_DEF_ADOPTFAKEQUANT
#include "backends/tflite/quantize/passes.h.inc"

namespace {

struct AdoptFakeQuant : impl::AdoptFakeQuantBase<AdoptFakeQuant> {
  using Base::Base;

  void runOnOperation() override {
    getOperation().walk([](Operation *op) {
      // Weights are left to be folded, since the passes that fuse ops look for plain constants.
      QuantizedType type = legalize::findTrainedType(op, /*usesExactBits=*/true);
      if (!type || isConstant(op->getOperand(0)) || quantParamsOf(type).axis ||
          TableOp(op).get<int64_t>("num_bits") != 8 || TableOp(op).get<bool>("narrow_range"))
        return;
      tfl::insertPair(op->getResult(0), withSign(type, true));
      op->getResult(0).replaceAllUsesWith(op->getOperand(0));
      op->erase();
    });
  }
};

} // namespace

} // namespace skerry::quantize
