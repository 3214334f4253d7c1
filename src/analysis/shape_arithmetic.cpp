#include "analysis/shape_arithmetic.h"

#include "dialects/table/op_functions.h"
#include "dialects/tf/ops.h"
#include "kernels/cast.h"
#include "reference/evaluate.h"

namespace skerry {
namespace {

using namespace tf;
using Elements = SmallVector<Dims, 1>;
using Rules = OpFunctions<Elements, const OperandFacts>;

/// Lists that are longer are data, not shapes.
constexpr size_t kLongest = 64;

Elements shapeOfEach(TableOp, const OperandFacts &in) {
  return Elements(
      llvm::map_range(in.all(), [](const Facts *facts) { return facts->shape.value_or(Dims()); }));
}

Elements size(SizeOp op, const OperandFacts &in) {
  return in[op.getInput()].shape ? Elements{{product(in.shape(op.getInput()))}} : Elements();
}

Elements rank(RankOp op, const OperandFacts &in) {
  return in[op.getInput()].shape ? Elements{{in.rank(op.getInput())}} : Elements();
}

Elements cast(CastOp op, const OperandFacts &in) {
  std::optional<Dims> elements = in[op.getX()].elements;
  return elements ? Elements{*elements} : Elements();
}

Elements productOfAll(ProdOp op, const OperandFacts &in) {
  std::optional<Dims> elements = in[op.getInput()].elements;
  return elements ? Elements{{product(*elements)}} : Elements();
}

Elements broadcastArgs(BroadcastArgsOp op, const OperandFacts &in) {
  std::optional<Dims> left = in.elements(op.getS0()), right = in.elements(op.getS1());
  std::optional<Dims> both = left && right ? broadcast(*left, *right) : std::nullopt;
  return both ? Elements{*both} : Elements();
}

Rules::Function combining(Dim (*combine)(Dim, Dim)) {
  return [=](TableOp op, const OperandFacts &in) {
    std::optional<Dims> left = in[op.getOperand(0)].getElements(),
                        right = in[op.getOperand(1)].getElements();
    if (!left || !right || left->empty() || right->empty())
      return Elements();
    if (left->size() != 1 && right->size() != 1 &&
        in.shape(op.getOperand(0)) != in.shape(op.getOperand(1)))
      return Elements();
    Dims result;
    for (size_t i = 0; i < std::max(left->size(), right->size()); ++i)
      result.push_back(combine((*left)[i % left->size()], (*right)[i % right->size()]));
    return Elements{result};
  };
}

/// For ops that only move elements: numbers the elements, and lets the evaluator move the numbers.
Elements move(TableOp op, const OperandFacts &in) {
  Dims numbered;
  Tensors operands;
  for (auto [index, arg] : llvm::enumerate(op.getSpec().operands)) {
    for (Value operand : op.getOperandGroup(index)) {
      const Facts &facts = in[operand];
      if (arg.typeVariable != op.getSpec().results.front().typeVariable) {
        if (!facts.constant)
          return {};
        operands.push_back(*facts.constant);
        continue;
      }
      std::optional<Dims> elements = in.elements(operand);
      if (!elements || numbered.size() + elements->size() > kLongest ||
          !isStatic(toShape(in.shape(operand))))
        return {};
      Ints numbers =
          axesBetween(std::ssize(numbered), std::ssize(numbered) + std::ssize(*elements));
      operands.push_back(Tensor::of<int64_t>(toShape(in.shape(operand)), numbers));
      numbered.append(*elements);
    }
  }
  Elements results;
  for (const Tensor &moved : fold(op, operands).value_or(Tensors()))
    results.emplace_back(permuted(numbered, kernels::toInts(moved)));
  return results;
}

Rules makeRules() {
  Rules rules;
  rules.add<ShapeOp, ShapeNOp>(shapeOfEach);
  rules.add(size);
  rules.add(rank);
  rules.add(cast);
  rules.add(productOfAll);
  rules.add(broadcastArgs);
  rules.add<AddOp, AddV2Op>(combining([](Dim x, Dim y) { return x + y; }));
  rules.add<SubOp>(combining([](Dim x, Dim y) { return x - y; }));
  rules.add<MulOp>(combining([](Dim x, Dim y) { return x * y; }));
  rules.add<FloorDivOp>(combining([](Dim x, Dim y) { return x / y; }));
  rules.add<FloorModOp>(combining([](Dim x, Dim y) { return x - x / y * y; }));
  rules.add<IdentityOp, StopGradientOp, ReshapeOp, ExpandDimsOp, SqueezeOp, TransposeOp, SliceOp,
            StridedSliceOp, SplitOp, SplitVOp, UnpackOp, GatherV2Op, ReverseV2Op, ConcatV2Op,
            PackOp>(move);
  return rules;
}

} // namespace

Elements inferElements(Operation *op, const OperandFacts &operands) {
  static const Rules rules = makeRules();
  if (op->getNumResults() == 0 || !kIndexTypes.contains(dtypeOf(op->getResult(0))))
    return {};
  auto rule = rules.find(op);
  Elements results = rule.empty() ? Elements() : rule.front()(TableOp(op), operands);
  if (dtypeOf(op->getResult(0)) == DType::I32) // which wraps around, as in a hash of a size
    for (Dims &elements : results)
      std::ranges::replace_if(elements, std::not_fn(&Dim::fitsInt32), Dim());
  return results;
}

} // namespace skerry
