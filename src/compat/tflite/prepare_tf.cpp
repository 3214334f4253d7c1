// The pass `tfl-prepare-tf`: lowers convolutions and batch normalization, and rewrites other `tf`
// ops into the forms that `tfl-legalize-tf` takes.
#include "backends/tflite/legalize/fake_quant_pairs.h"
#include "backends/tflite/legalize/lowering.h"
#include "compat/tflite/passes.h"
#include "compat/tflite/rules.h"
#include "rewrite/patterns.h"

namespace skerry::compat {

#define GEN_PASS_DEF_PREPARETF
#include "compat/tflite/passes.h.inc"

namespace {

using namespace tf;

Outcome requireFloat32(TableOp op, Emitter &) {
  return dtypeOf(op.getOperand(0)) == DType::F32 ? Outcome() : fail("it needs float32");
}

/// The version of the operator depends on whether it has groups.
Outcome requireKnownChannels(Conv2DOp op, Emitter &) {
  bool isKnown = hasRank(op.getInput(), 4) && shapeOf(op.getInput()).back() != kDynamicDim;
  return isKnown ? Outcome() : fail("the number of its input's channels is unknown");
}

Outcome dropCopy(TableOp op, Emitter &) {
  OperandRange inputs = op->getOperands();
  return inputs.getTypes() == op->getResultTypes() ? Outcome(SmallVector<Value>(inputs))
                                                   : Outcome();
}

Outcome shapeOfFill(ShapeOp op, Emitter &) {
  auto fill = op.getInput().getDefiningOp<FillOp>();
  return fill && fill.getDims().getType() == op.getResult().getType() ? fill.getDims() : Outcome();
}

std::optional<Ints> findOrder(TransposeOp op) {
  return op ? findPermutation(op.getPerm()) : std::nullopt;
}

Outcome mergeTransposes(TransposeOp op, Emitter &e) {
  auto previous = op.getX().getDefiningOp<TransposeOp>();
  std::optional<Ints> first = findOrder(previous), second = findOrder(op);
  if (!first || !second || first->size() != second->size())
    return {};
  return e.transpose(previous.getX(), permuted(*first, *second));
}

/// A reshape that only moves axes of size 1 is a transpose.
Outcome mergeReshapeIntoTranspose(ReshapeOp op, Emitter &e) {
  auto previous = op.getTensor().getDefiningOp<TransposeOp>();
  std::optional<Ints> first = findOrder(previous);
  if (!first || !hasRank(op.getTensor(), std::ssize(*first)) ||
      !hasRank(op.getResult(), std::ssize(*first)))
    return {};
  ArrayRef<int64_t> from = shapeOf(op.getTensor()), to = shapeOf(op.getResult());
  auto unitAxesLast = [](ArrayRef<int64_t> shape) {
    Ints axes = axesBetween(0, std::ssize(shape));
    llvm::sort(axes, [&](int64_t a, int64_t b) {
      return std::pair(shape[a] == 1, a) < std::pair(shape[b] == 1, b);
    });
    return axes;
  };
  Ints sources = unitAxesLast(from), targets = unitAxesLast(to), order(from.size());
  if (!isStatic(from) || permuted(from, sources) != permuted(to, targets))
    return {};
  for (auto [source, target] : llvm::zip(sources, targets))
    order[target] = (*first)[source];
  return e.transpose(previous.getX(), order);
}

struct PrepareTf : impl::PrepareTfBase<PrepareTf> {
  using Base::Base;

  Rules makeDecompositions() const {
    Rules rules;
    rules.add<FusedBatchNormOp, FusedBatchNormV2Op, FusedBatchNormV3Op>(requireFloat32);
    legalize::copyRulesOfAnyRank<FusedBatchNormOp, FusedBatchNormV2Op, FusedBatchNormV3Op,
                                 BatchNormWithGlobalNormalizationOp, AddV2Op, RankOp, Conv2DOp,
                                 DepthwiseConv2dNativeOp>(rules, legalize::getFamilies().decompose);
    return rules;
  }

  Rules makeLegalizations() const {
    Rules rules;
    if (!allowHalfPrecision)
      rules.add<Conv2DOp, DepthwiseConv2dNativeOp>(requireFloat32);
    rules.add(requireKnownChannels);
    legalize::copyRulesOfAnyRank<Conv2DOp, DepthwiseConv2dNativeOp, RFFTOp, ConstOp>(
        rules, legalize::getFamilies().legalize);
    rules.add<IdentityOp, IdentityNOp, SnapshotOp, StopGradientOp, PreventGradientOp,
              CheckNumericsOp, PlaceholderWithDefaultOp, XlaShardingOp>(dropCopy);
    rules.add(shapeOfFill);
    rules.add(mergeTransposes);
    rules.add(mergeReshapeIntoTranspose);
    addSliceMaskRules(rules);
    legalize::addFakeQuantLayoutRules(rules);
    return rules;
  }

  void runOnOperation() override {
    FuncOp function = getOperation();
    legalize::annotateFakeQuant(function, usesExactBits);
    if (failed(makeDecompositions().applyTo(function)) ||
        failed(applyAsDeclared(makeLegalizations(), function)) ||
        failed(legalize::gatherConstants(function)))
      signalPassFailure();
  }
};

} // namespace

} // namespace skerry::compat
