// Moves transposes toward the outputs, where they meet their inverses. A channels-first network has
// a pair around each convolution, and ends up with one at each end.
#include "kernels/weights.h"
#include "passes/lite/optimizations.h"

namespace skerry::lite {
namespace {

using namespace tfl;

template <typename... Ops>
struct OpList {
  static bool contains(Operation *op) { return isa<Ops...>(op); }
  static void add(Rules &rules, const Rules::Function &rule) { rules.add<Ops...>(rule); }
};

using Elementwise =
    OpList<AddOp, SubOp, MulOp, DivOp, MaximumOp, MinimumOp, SquaredDifferenceOp, NegOp, AbsOp,
           SquareOp, SqrtOp, RsqrtOp, ExpOp, ReluOp, Relu6Op, ReluN1To1Op, Relu0To1Op, LeakyReluOp,
           PreluOp, EluOp, GeluOp, HardSwishOp, LogisticOp, TanhOp>;
using Reductions = OpList<MeanOp, SumOp, ReduceMaxOp, ReduceMinOp>;

/// Whether `transpose` is likely to die once each of its users has had its turn.
bool canVanish(TransposeOp transpose) {
  constexpr unsigned kMostUsers = 8;
  return !transpose.getResult().hasNUsesOrMore(kMostUsers + 1) &&
         llvm::all_of(transpose->getUsers(), [&](Operation *user) {
           return user->getBlock() == transpose->getBlock() &&
                  (Elementwise::contains(user) || Reductions::contains(user) ||
                   isa<TransposeOp, PadOp, ConcatenationOp>(user));
         });
}

/// The layout that operands had before a transpose by `order`.
struct Layout {
  Ints order, inverse;

  /// That of the first of `operands` whose transpose can vanish, if it has the op's full rank.
  static std::optional<Layout> before(ValueRange operands) {
    for (Value operand : operands) {
      auto transpose = operand.getDefiningOp<TransposeOp>();
      std::optional<Ints> order = findOrder(transpose);
      if (!order || !canVanish(transpose))
        continue;
      Ints inverse(order->size());
      for (auto [position, axis] : llvm::enumerate(*order))
        inverse[axis] = position;
      return Layout{*order, inverse};
    }
    return std::nullopt;
  }

  Type typeFor(Value value) const {
    return makeTensorType(permuted(shapeOf(value), inverse), getElementTypeOrSelf(value));
  }

  /// `operand` in this layout, if that moves no elements at run time; or null.
  Value convert(Value operand, Emitter &e) const {
    if (rankOf(operand) == 0)
      return operand;
    if (auto transpose = operand.getDefiningOp<TransposeOp>(); findOrder(transpose) == order)
      return transpose.getInput();
    if (shapeOf(operand).size() > order.size())
      return nullptr;
    Shape shape(shapeOf(operand));
    shape.insert(shape.begin(), order.size() - shape.size(), 1);
    if (std::optional<Tensor> constant = findConstant(operand))
      return e.constant(kernels::transpose(constant->reshaped(shape), inverse));
    std::optional<Ints> target = findConstantTarget(permuted(shape, inverse));
    if (!target || !keepsElementOrder(shape, inverse))
      return nullptr;
    return e.make<ReshapeOp>(
        makeTensorType(permuted(shape, inverse), getElementTypeOrSelf(operand)),
        {operand, e.integers(*target)});
  }

  /// Runs `op` in this layout, and transposes its result.
  Outcome run(TableOp op, ValueRange operands, ArrayRef<Attr> attrs, Emitter &e) const {
    if (llvm::is_contained(operands, Value()) || shapeOf(op.getResult()).size() != order.size())
      return {};
    Value result = e.makeAll(op.getSpec(), typeFor(op.getResult()), operands, attrs, op).front();
    return e.become<TransposeOp>({result, e.integers(order)});
  }

  SmallVector<Value> convertAll(ValueRange operands, Emitter &e) const {
    return llvm::map_to_vector(operands, [&](Value operand) { return convert(operand, e); });
  }
};

Outcome belowElementwise(TableOp op, Emitter &e) {
  std::optional<Layout> layout = Layout::before(op->getOperands());
  // A transpose that broadcasting made larger would cost more.
  bool keepsSize = llvm::any_of(op->getOperands(), [&](Value operand) {
    return operand.getDefiningOp<TransposeOp>() && operand.getType() == op.getResult().getType();
  });
  return layout && keepsSize ? layout->run(op, layout->convertAll(op->getOperands(), e), {}, e)
                             : Outcome();
}

Outcome belowConcatenation(ConcatenationOp op, Emitter &e) {
  std::optional<Layout> layout = Layout::before(op->getOperands());
  if (!layout)
    return {};
  int64_t axis = layout->order[fromFront(op.getAxis(), std::ssize(layout->order))];
  return layout->run(op, layout->convertAll(op->getOperands(), e), {{"axis", axis}}, e);
}

Outcome belowPadding(PadOp op, Emitter &e) {
  std::optional<Layout> layout = Layout::before(op.getInput());
  std::optional<Ints> pads = findInts(op.getPadding());
  if (!layout || !pads)
    return {};
  Ints moved;
  for (int64_t axis : layout->inverse)
    moved.append({(*pads)[2 * axis], (*pads)[2 * axis + 1]});
  return layout->run(op, {layout->convert(op.getInput(), e), e.paddings(moved)}, {}, e);
}

Outcome belowReduction(TableOp op, Emitter &e) {
  std::optional<Layout> layout = Layout::before(op.getOperand(0));
  std::optional<Ints> axes = findInts(op.getOperand(1));
  if (!layout || !axes)
    return {};
  Ints moved = permuted(layout->order, fromFront(*axes, std::ssize(layout->order))),
       kept = layout->order;
  llvm::sort(moved);
  SmallVector<Value> operands = {layout->convert(op.getOperand(0), e), e.integers(moved)};
  if (op.get<bool>("keep_dims"))
    return layout->run(op, operands, {}, e);
  llvm::erase_if(kept, [&](int64_t axis) { return llvm::is_contained(moved, axis); });
  return llvm::is_sorted(kept) ? e.remake(op, operands) : Outcome();
}

} // namespace

void addTransposeSinkingRules(Rules &rules) {
  Elementwise::add(rules, belowElementwise);
  Reductions::add(rules, belowReduction);
  rules.add(belowConcatenation);
  rules.add(belowPadding);
}

} // namespace skerry::lite
