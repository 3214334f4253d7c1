// Frameworks compute one shape from another with scalar ops, size by size. This replaces them by
// one product and one sum of vectors.
#include "backends/tflite/optimize/optimizations.h"

namespace skerry::optimize {
namespace {

using namespace tfl;

/// The int32 scalar `vector[position] * factor + offset`. Without a vector, it is the offset.
struct Element {
  Value vector;
  int64_t factor = 0, offset = 0;

  static std::optional<Element> of(Value scalar, int64_t position) {
    if (std::optional<int64_t> number = findInt(scalar))
      return Element{nullptr, 0, *number};
    int64_t factor = 1;
    if (auto product = findSoleProducer<MulOp>(scalar)) {
      std::optional<NumberOperand> operand = NumberOperand::of(product);
      if (!operand || activationOf(product) != "NONE")
        return std::nullopt;
      scalar = operand->other;
      factor = static_cast<int64_t>(operand->number);
    }
    auto slice = findSoleProducer<StridedSliceOp>(scalar);
    if (!slice || !hasRank(slice.getInput(), 1) || slice.getShrinkAxisMask() != 1 ||
        slice.getBeginMask() != 0 || findInts(slice.getBegin()) != Ints{position})
      return std::nullopt;
    return Element{slice.getInput(), factor, 0};
  }
};

Outcome computeAtOnce(PackOp op, Emitter &e) {
  Type type = op.getResult().getType();
  if (dtypeOf(op.getResult()) != DType::I32 || shapeOf(op.getResult()).size() != 1)
    return {};
  SmallVector<Value> vectors;
  Ints factors, offsets;
  for (auto [position, scalar] : llvm::enumerate(op->getOperands())) {
    std::optional<Element> element = Element::of(scalar, position);
    if (!element)
      return {};
    if (element->vector)
      vectors.push_back(element->vector);
    factors.push_back(element->factor);
    offsets.push_back(element->offset);
  }
  if (vectors.size() < 2 || !llvm::all_equal(vectors) || vectors.front().getType() != type)
    return {};
  Value scaled = e.make<MulOp>(type, {vectors.front(), e.integers(factors)});
  return e.make<AddOp>(type, {scaled, e.integers(offsets)});
}

} // namespace

void addShapeVectorRules(Rules &rules) { rules.add(computeAtOnce); }

} // namespace skerry::optimize
