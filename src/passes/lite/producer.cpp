#include "passes/lite/optimizations.h"

namespace skerry::lite {

std::optional<Producer> Producer::of(Value value) {
  auto reshape = findSoleProducer<tfl::ReshapeOp>(value);
  auto op = findSoleProducer<TableOp>(reshape ? reshape.getInput() : value);
  if (!op || !tfl::isTflOp(op) || op->getNumResults() != 1 || !getElementTypeOrSelf(value).isF32())
    return std::nullopt;
  return Producer{op, reshape};
}

Value Producer::reshapeLikeBefore(Value replacement, Emitter &e) {
  return reshape ? e.remake(reshape, {replacement, reshape.getShape()}) : replacement;
}

} // namespace skerry::lite
