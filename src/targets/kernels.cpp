#include "targets/kernels.h"

#include "dialects/tf_type/constants.h"
#include "dialects/tfl/builtin.h"
#include "dialects/tfl/ops.h"
#include "dialects/tfl/versions.h"
#include "targets/delegate.h"

namespace skerry {

bool hasConstantParameters(TableOp op) {
  return llvm::all_of(op->getOperands().drop_front(), isKnownAtLoad);
}

bool hasUnitBeta(TableOp softmax) { return softmax.get<float>("beta") == 1; }

bool multipliesAtMostOneChannel(TableOp depthwise) {
  Value input = depthwise.getOperand(0);
  return depthwise.get<int64_t>("depth_multiplier") == 1 ||
         (isRanked(input) && shapeOf(input).take_back() == ArrayRef<int64_t>(1));
}

const Kernel *Kernels::find(tflite::BuiltinOperator code) const {
  const Kernel *row = llvm::find_if(rows, [&](const Kernel &each) { return each.code == code; });
  return row == rows.end() ? nullptr : row;
}

/// The values of `op` whose type its kernel is chosen by.
static SmallVector<Value> listData(TableOp op, const tfl::Builtin &builtin) {
  SmallVector<Value> values;
  if (isa<tfl::CastOp, tfl::QuantizeOp, tfl::DequantizeOp>(op.getOperation()))
    return {op.getOperand(0), op.getResult()};
  tfl::forEachValue(op, [&](const ArgSpec &arg, Value value) {
    ptrdiff_t position = &arg - op.getSpec().operands.data();
    if (arg.typeVariable == "T" && position != builtin.weights && position != builtin.bias)
      values.push_back(value);
  });
  return values;
}

std::optional<std::string> Kernels::findObstacle(Operation *op, bool mayBeQuantized) const {
  const tfl::Builtin *builtin = tfl::findWrittenBuiltin(op);
  if (widensWeights && op->getNumResults() == 1 && isKnownAtLoad(op->getResult(0)))
    return std::nullopt;
  const Kernel *row = builtin ? find(builtin->code) : nullptr;
  if (!row)
    return formatted("{0} has no such operator", name);
  if (!tfl::isTflOp(op))
    return std::nullopt;
  for (Value value : listData(TableOp(op), *builtin)) {
    DType dtype = dtypeOf(value);
    if (!row->types.contains(dtype) && !(mayBeQuantized && dtype == DType::F32))
      return formatted("{0} does not take it in {1}", name, describeStorage(dtype));
    if (isRanked(value) && rankOf(value) > maxRank)
      return formatted("{0} does not take it at rank {1}", name, rankOf(value));
  }
  if (builtin->weights >= 0 && !widensWeights) {
    DType weights = dtypeOf(op->getOperand(builtin->weights)), result = dtypeOf(op->getResult(0));
    if (isQuantized(weights) != isQuantized(result) || weights == DType::QI2)
      return formatted("{0} does not take weights of {1} in a layer of {2}", name,
                       describeStorage(weights), describeStorage(result));
  }
  if (row->takesForm && !row->takesForm(TableOp(op)))
    return formatted("{0} lacks this form of it", name);
  return std::nullopt;
}

} // namespace skerry
