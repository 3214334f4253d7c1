// Passes that each take one step of `-tfl-prepare-quantize`, or stand in for calibration.
#include "backends/tflite/quantize/propagation.h"
#include "compat/quantize/passes.h"

namespace skerry::compat {

#define GEN_PASS_DEF_PROPAGATEQSV
#define GEN_PASS_DEF_BIASQUANTIZER
#define GEN_PASS_DEF_DEFAULTQUANT
#include "compat/quantize/passes.h.inc"

namespace {

using namespace tfl;

constexpr StringRef kPropagated = "propagated";

struct PropagateQsv : impl::PropagateQsvBase<PropagateQsv> {
  using Base::Base;

  void runOnOperation() override {
    quantize::hoistConstants(getOperation());
    quantize::propagateScales(getOperation(), kPropagated);
    quantize::mergeRequantizations(getOperation());
    quantize::skipIntermediateTypes(getOperation());
  }
};

struct BiasQuantizer : impl::BiasQuantizerBase<BiasQuantizer> {
  using Base::Base;

  void runOnOperation() override { quantize::quantizeBiases(getOperation(), 32, kPropagated); }
};

struct DefaultQuant : impl::DefaultQuantBase<DefaultQuant> {
  using Base::Base;

  void runOnOperation() override {
    QuantizedType type =
        IntegerFormat::activations(8, isSigned).fit(&getContext(), Range{low, high});
    SmallVector<Value> values(getOperation().getArguments());
    SmallVector<OpOperand *> biases;
    for (Operation &op : getOperation().getOps()) {
      llvm::append_range(values, op.getResults());
      if (std::optional<unsigned> bias = quantize::Scheme::of(&op).bias)
        biases.push_back(&op.getOpOperand(*bias));
    }
    DenseSet<Value> isBias;
    for (OpOperand *bias : biases)
      isBias.insert(bias->get());
    for (Value value : values)
      if (lacksType(value) && !isBias.contains(value))
        insertPair(value, type);
    for (OpOperand *bias : biases)
      if (QuantizedType product = quantize::findBiasType(bias->getOwner(), 32);
          product && lacksType(bias->get()))
        insertPair(bias->get(), product);
  }

  static bool lacksType(Value value) {
    return isFloat32(value) && !value.use_empty() && !findQuantizedSource(value) &&
           !findSoleQuantize(value);
  }
};

} // namespace

} // namespace skerry::compat
