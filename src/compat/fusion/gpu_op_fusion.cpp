// Fuses an addition and a ReLU into the batch normalization before them, for TensorFlow's fused GPU
// kernel.
#include "compat/canonical/canonicalize.h"
#include "compat/fusion/passes.h"
#include "rewrite/terms.h"

namespace skerry::compat {

#define GEN_PASS_DEF_GPUOPFUSION
#include "compat/fusion/passes.h.inc"

namespace {

using namespace tf;

/// The normalization that gives `value` and nothing else, if the fused kernel can do its work.
TableOp findNormalization(Value value) {
  auto op = findSoleProducer<TableOp>(value);
  if (!isa_and_present<FusedBatchNormV3Op, _FusedBatchNormExOp>(op.getOperation()) ||
      op.getResult() != value || !op->getResults().drop_front().use_empty())
    return {};
  bool fits = !op.get<bool>("is_training") && op.get<StringRef>("data_format").size() == 4 &&
              op.get<StringRef>("activation_mode", "Identity") == "Identity" &&
              dtypeOf(op.getOperand(1)) == DType::F32;
  return fits ? op : TableOp();
}

Value fuse(TableOp normalization, ValueRange operands, StringRef activation, Emitter &e) {
  return e
      .makeAll(_FusedBatchNormExOp::spec(), normalization->getResultTypes(), operands,
               {{"activation_mode", activation}}, normalization)
      .front();
}

Outcome fuseSum(AddV2Op op, Emitter &e) {
  // The kernel does not broadcast.
  if (llvm::none_of(op->getUsers(), llvm::IsaPred<ReluOp>) || !hasStaticShape(op.getX()) ||
      op.getX().getType() != op.getY().getType())
    return {};
  for (unsigned side : {0, 1}) {
    TableOp normalization = findNormalization(op.getOperand(side));
    if (!isa_and_present<FusedBatchNormV3Op>(normalization.getOperation()))
      continue;
    SmallVector<Value> operands(normalization->getOperands());
    operands.push_back(op.getOperand(1 - side));
    return fuse(normalization, operands, "Identity", e);
  }
  return {};
}

Outcome fuseRelu(ReluOp op, Emitter &e) {
  TableOp normalization = findNormalization(op.getFeatures());
  return normalization ? fuse(normalization, normalization->getOperands(), "Relu", e) : Outcome();
}

struct GpuOpFusion : impl::GpuOpFusionBase<GpuOpFusion> {
  using Base::Base;

  void runOnOperation() override {
    RuleSet rules;
    rules.add(fuseSum);
    rules.add(fuseRelu);
    if (failed(simplifyRegion(getOperation().getBody(), rules)))
      signalPassFailure();
  }
};

} // namespace

} // namespace skerry::compat
