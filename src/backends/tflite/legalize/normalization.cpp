// Recognizes a normalization with computed statistics, and gives it a cheaper form.
#include "backends/tflite/legalize/lowering.h"

namespace skerry::legalize {

using namespace tf;

/// What `scale` is multiplied by in the product that gives `value`, and nothing else; or null.
static Value findCofactor(Value value, Value scale) {
  auto product = findSoleProducer<MulOp>(value);
  if (!product || !llvm::is_contained(product->getOperands(), scale))
    return nullptr;
  return product.getY() == scale ? product.getX() : product.getY();
}

/// The mean and the offset, if `shift` is `offset - mean * scale` or `-mean * scale + offset`.
static std::optional<std::pair<Value, Value>> matchShift(Value shift, Value scale) {
  if (auto difference = findSoleProducer<SubOp>(shift))
    if (Value mean = findCofactor(difference.getY(), scale))
      return {{mean, difference.getX()}};
  auto sum = findSoleProducer<AddV2Op>(shift);
  for (unsigned side = 0; sum && side < 2; ++side) {
    Value negated = findCofactor(sum.getOperand(side), scale);
    if (auto negation = negated ? negated.getDefiningOp<NegOp>() : NegOp())
      return {{negation.getX(), sum.getOperand(1 - side)}};
  }
  return std::nullopt;
}

/// `x * scale + (offset - mean * scale)` suits constant statistics. With computed ones, as in layer
/// normalization, `(x - mean) * scale + offset` takes fewer ops and loses fewer digits.
static Outcome centerFirst(TableOp op, Emitter &e) {
  for (unsigned side = 0; side < 2 && isFloat(op.getResult()); ++side) {
    auto product = findSoleProducer<MulOp>(op.getOperand(side));
    for (unsigned factor = 0; product && factor < 2; ++factor) {
      Value x = product.getOperand(factor), scale = product.getOperand(1 - factor);
      if (auto shift = matchShift(op.getOperand(1 - side), scale))
        return (e.term(x) - shift->first) * scale + shift->second;
    }
  }
  return {};
}

void addNormalizationIdioms(Rules &rules) { rules.add<AddOp, AddV2Op>(centerFirst); }

} // namespace skerry::legalize
