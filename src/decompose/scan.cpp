// A cumulative product takes log2(length) steps, each of which doubles the span of every product.
#include "decompose/families.h"
#include "dialects/tf/control_flow.h"

namespace skerry::decompose {

using namespace tf;

namespace {

struct Scan {
  int64_t axis;
  bool isReversed;

  /// `values`, moved by `distance` in the direction of the scan, with ones moving in.
  Term shift(Value values, Value distance, Emitter &e) const {
    int64_t rank = rankOf(values);
    SmallVector<Value> begin(rank, e.integer(0)), sizes(rank, e.integer(-1)),
        pads(2 * rank, e.integer(0));
    if (isReversed)
      begin[axis] = distance;
    else
      sizes[axis] = e.size(values, axis) - distance;
    pads[2 * axis + isReversed] = distance;
    Term rest = e.make<SliceOp>({values, e.vector(begin), e.vector(sizes)});
    return e.make<PadV2Op>(
        {rest, e.reshape(e.vector(pads), Ints{rank, 2}), e.number(1, dtypeOf(values))});
  }

  /// The factors after a zero count only by their signs. Their own product might overflow, and
  /// would then turn that zero into a NaN.
  Term shrinkAfterZero(Term factors, Emitter &e) const {
    Term zeros =
        e.make<CumsumOp>({e.cast(apply<EqualOp>(factors, 0.0), DType::I32), e.integer(axis)},
                         {{"reverse", isReversed}});
    return factors * e.cast(apply<EqualOp>(zeros, 0.0), dtypeOf(factors));
  }

  Term unroll(Term products, Emitter &e) const {
    int64_t length = shapeOf(products)[axis];
    for (int64_t distance = 1; distance < length; distance *= 2)
      products = products * shift(products, e.integer(distance), e);
    return products;
  }

  /// The same steps as a loop, for a dynamic length.
  Value loop(Value factors, Emitter &e) const {
    Value length = e.size(factors, axis);
    SmallVector<Value> initial = {e.integer(1), factors};
    OpBuilder builder(e.getContext());
    builder.setInsertionPointToEnd(&e.getDraft());
    Operation *op = createControlFlow(builder, factors.getLoc(), WhileRegionOp::spec(),
                                      ValueRange(initial).getTypes(), initial);
    op->setAttr("is_stateless", builder.getBoolAttr(true));
    fill(conditionOf(op), [&](Term distance, Term, Emitter &) -> SmallVector<Value> {
      return {apply<LessOp>(distance, length)};
    });
    fill(bodyOf(op), [&](Term distance, Term products, Emitter &body) -> SmallVector<Value> {
      Value next = products * shift(products, distance, body);
      next.setType(products.getType());
      return {distance * 2.0, next};
    });
    return op->getResult(1);
  }

  static void fill(Region &region,
                   function_ref<SmallVector<Value>(Term, Term, Emitter &)> compute) {
    auto builder = OpBuilder::atBlockEnd(&region.front());
    Operation *yield = create<YieldOp>(builder, region.getLoc(), {}, {});
    Emitter e(yield);
    SmallVector<Value> results =
        compute(e.term(region.getArgument(0)), e.term(region.getArgument(1)), e);
    e.commit(results);
    yield->setOperands(results);
  }
};

Outcome cumulativeProduct(CumprodOp op, Emitter &e) {
  std::optional<int64_t> axis = findInt(op.getAxis());
  if (!axis)
    return fail("its axis is not a constant");
  Term factors = e.term(op.getX());
  Scan scan{fromFront(*axis, rankOf(factors)), op.getReverse()};
  if (op.getExclusive())
    factors = scan.shift(factors, apply<MinimumOp>(e.size(factors, scan.axis), 1.0), e);
  if (isFloat(factors))
    factors = scan.shrinkAfterZero(factors, e);
  return shapeOf(factors)[scan.axis] == kDynamicDim ? scan.loop(factors, e)
                                                    : scan.unroll(factors, e);
}

} // namespace

void addScanDecompositions(Rules &rules) { rules.add(cumulativeProduct); }

} // namespace skerry::decompose
