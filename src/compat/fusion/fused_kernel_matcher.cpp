// Fuses a bias and an activation into the `Conv2D` or `MatMul` before them, for TensorFlow's fused
// CPU kernels.
#include "compat/canonical/canonicalize.h"
#include "compat/fusion/passes.h"
#include "rewrite/terms.h"

namespace skerry::compat {

#define GEN_PASS_DEF_FUSEDKERNELMATCHER
#include "compat/fusion/passes.h.inc"

namespace {

using namespace tf;

/// The op before `op`, if nothing else uses it and both run on one CPU.
TableOp findFusable(TableOp op) {
  auto producer = findSoleProducer<TableOp>(op.getOperand(0));
  StringRef device = deviceOf(op);
  return producer && deviceOf(producer) == device &&
                 (device.empty() || device.contains_insensitive("CPU"))
             ? producer
             : TableOp();
}

Outcome fuseBias(BiasAddOp op, Emitter &e) {
  TableOp product = findFusable(op);
  if (!isa_and_present<Conv2DOp, MatMulOp>(product.getOperation()) ||
      !DTypeSet{DType::F32, DType::BF16}.contains(dtypeOf(op.getBias())) ||
      product.get<StringRef>("data_format", "NHWC") != op.getDataFormat())
    return {};
  Builder builder(e.getContext());
  SmallVector<Value> operands = {product.getOperand(0), product.getOperand(1), op.getBias()};
  SmallVector<Attr> attrs = {{"fused_ops", builder.getStrArrayAttr({"BiasAdd"})},
                             {"epsilon", 0.0},
                             {"leakyrelu_alpha", Attribute()}};
  if (isa<MatMulOp>(product.getOperation()))
    return e.makeAll(_FusedMatMulOp::spec(), op->getResultTypes(), operands, attrs, product);
  attrs.append({{"num_args", int64_t{1}},
                {"filter_format", Attribute()},
                {"operandSegmentSizes", builder.getDenseI32ArrayAttr({1, 1, 1, 0})}});
  Value fused =
      e.makeAll(_FusedConv2DOp::spec(), op->getResultTypes(), operands, attrs, product).front();
  fused.getDefiningOp()->setAttr("TArgs",
                                 builder.getTypeArrayAttr(getElementTypeOrSelf(op.getBias())));
  return fused;
}

Outcome fuseActivation(TableOp op, Emitter &e) {
  TableOp fused = findFusable(op);
  Builder builder(e.getContext());
  if (!isa_and_present<_FusedConv2DOp, _FusedMatMulOp>(fused.getOperation()) ||
      fused.get<ArrayAttr>("fused_ops") != builder.getStrArrayAttr({"BiasAdd"}))
    return {};
  Value result = e.copyAsDeclared(fused, fused->getOperands()).front();
  result.getDefiningOp()->setAttr(
      "fused_ops", builder.getStrArrayAttr({"BiasAdd", op->getName().stripDialect()}));
  return result;
}

struct FusedKernelMatcher : impl::FusedKernelMatcherBase<FusedKernelMatcher> {
  using Base::Base;

  void runOnOperation() override {
    RuleSet rules;
    rules.add(fuseBias);
    rules.add<ReluOp, Relu6Op, EluOp>(fuseActivation);
    if (failed(simplifyRegion(getOperation().getBody(), rules)))
      signalPassFailure();
  }
};

} // namespace

} // namespace skerry::compat
