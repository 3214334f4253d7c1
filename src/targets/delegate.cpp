// Looks an op up in a delegate's table.
#include "targets/delegate.h"

#include "dialects/tfl/builtin.h"
#include "dialects/tfl/ops.h"

namespace skerry {

bool isKnownAtLoad(Value value) {
  Operation *source = value.getDefiningOp();
  while (isa_and_present<tfl::DequantizeOp, tfl::DensifyOp>(source))
    source = source->getOperand(0).getDefiningOp();
  return source && source->getNumOperands() == 0 && !tfl::Builtin::of(source);
}

std::string describeStorage(DType dtype) {
  return formatted("{0}{1}", isQuantized(dtype) ? "quantized " : "", nameOf(storageOf(dtype)));
}

const DelegatedOp *Delegate::find(tflite::BuiltinOperator code) const {
  const DelegatedOp *row = llvm::find_if(ops, [&](const auto &op) { return op.code == code; });
  return row == ops.end() ? nullptr : row;
}

std::optional<std::string> Delegate::findObstacle(Operation *op) const {
  if (op->getNumResults() == 1 && isKnownAtLoad(op->getResult(0)))
    return std::nullopt;
  const tfl::Builtin *builtin = tfl::Builtin::of(op);
  const DelegatedOp *row = builtin ? find(builtin->code) : nullptr;
  if (!row)
    return formatted("{0} has no such op", name);

  SmallVector<Value> computed(op->getResults());
  for (OpOperand &use : op->getOpOperands()) {
    if (!row->computedOperand || row->computedOperand == use.getOperandNumber())
      computed.push_back(use.get());
    else if (!isKnownAtLoad(use.get()))
      return "its weights or parameters are computed";
  }
  for (Value value : computed) {
    DType dtype = dtypeOf(value);
    if (!row->types.contains(dtype))
      return formatted("{0} does not take it in {1}", name, describeStorage(dtype));
    if (isRanked(value) && rankOf(value) > maxRank)
      return "its rank is too high";
  }
  if (row->takesForm && !row->takesForm(TableOp(op)))
    return formatted("{0} lacks this form of it", name);
  return std::nullopt;
}

} // namespace skerry
