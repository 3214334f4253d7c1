// Moves scales into filters, and reshapes in front of broadcasts, in graphs for TensorFlow.
#include "backends/tensorflow/graph/passes.h"
#include "rewrite/patterns.h"
#include "rewrite/terms.h"

namespace skerry::tensorflow {

#define GEN_PASS_DEF_OPTIMIZE
#include "backends/tensorflow/graph/passes.h.inc"

namespace {

using namespace tf;

/// `value` times the constant `scale`, if `value` is a convolution whose filter can take that over;
/// or null.
Value scaleFilter(Value value, Value scale, Emitter &e) {
  auto conv = findSoleProducer<Conv2DOp>(value);
  if (!conv || conv.getDataFormat() != "NHWC" || !isConstant(conv.getFilter()) ||
      !hasStaticShape(conv.getFilter()) || !hasRank(conv.getFilter(), 4) || !hasRank(value, 4) ||
      shapeOf(value).back() != shapeOf(conv.getFilter()).back())
    return nullptr;
  std::optional<Tensor> factors = findPerChannel(scale, shapeOf(value), shapeOf(value).back());
  if (!factors)
    return nullptr;
  Term filter = e.term(conv.getFilter()) * e.constant(*factors);
  // Infinite weights would turn a sum into NaN.
  std::optional<Tensor> scaled = findConstant(filter);
  if (!scaled || !isWithin(std::numeric_limits<double>::max(), *scaled))
    return nullptr;
  return e.remake(conv, {conv.getInput(), filter});
}

Outcome scaleConvolution(MulOp op, Emitter &e) {
  if (Value scaled = scaleFilter(op.getX(), op.getY(), e))
    return scaled;
  auto sum = findSoleProducer<TableOp>(op.getX());
  if (!isa_and_present<AddV2Op, BiasAddOp>(sum.getOperation()) ||
      sum.get<StringRef>("data_format", "NHWC") != "NHWC" || !isConstant(sum.getOperand(1)))
    return {};
  Value scaled = scaleFilter(sum.getOperand(0), op.getY(), e);
  return scaled ? e.term(scaled) + e.term(sum.getOperand(1)) * op.getY() : Outcome();
}

/// A reshape that only adds and removes axes of size 1 can come before a broadcast, where it has
/// less to move.
Outcome reshapeBeforeBroadcast(ReshapeOp op, Emitter &e) {
  auto broadcast = findSoleProducer<BroadcastToOp>(op.getTensor());
  if (!broadcast || !hasStaticShape(broadcast.getInput()) || !hasStaticShape(op.getTensor()) ||
      !hasStaticShape(op.getOutput()))
    return {};
  ArrayRef<int64_t> spread = shapeOf(op.getTensor()), target = shapeOf(op.getOutput());
  if (!keepsShape(broadcast.getInput(), spread))
    return {};
  Shape source(spread.size() - rankOf(broadcast.getInput()), 1), narrow(target);
  llvm::append_range(source, shapeOf(broadcast.getInput()));
  size_t axis = 0;
  for (int64_t &size : llvm::make_filter_range(narrow, [](int64_t each) { return each != 1; })) {
    while (axis < spread.size() && spread[axis] == 1)
      ++axis;
    if (axis == spread.size() || spread[axis] != size)
      return {};
    size = source[axis++];
  }
  return e.become<BroadcastToOp>(
      {reshapeTo(e.term(broadcast.getInput()), narrow), int64Vector(target, e)});
}

struct Optimize : impl::OptimizeBase<Optimize> {
  using Base::Base;

  void runOnOperation() override {
    RuleSet rules;
    rules.add(scaleConvolution);
    rules.add(reshapeBeforeBroadcast);
    RewritePatternSet patterns(&getContext());
    addPatterns(rules, patterns);
    if (failed(rewriteToFixedPoint(getOperation().getBody(), std::move(patterns))))
      signalPassFailure();
  }
};

} // namespace

} // namespace skerry::tensorflow
