#include "dialects/tfl/builtin.h"

#include "dialects/tfl/ops.h"

#include "mlir/Dialect/Quant/IR/QuantTypes.h"

namespace skerry::tfl {

void forEachValue(TableOp op, function_ref<void(const ArgSpec &, Value)> visit) {
  for (auto [index, arg] : llvm::enumerate(op.getSpec().operands))
    for (Value operand : op.getOperandGroup(index))
      if (!isOmitted(operand))
        visit(arg, operand);
  for (auto [index, arg] : llvm::enumerate(op.getSpec().results))
    for (Value result : op.getResultGroup(index))
      visit(arg, result);
}

namespace {

/// The operands and results whose element type is the type variable `T`.
SmallVector<Value> getTypedValues(TableOp op) {
  SmallVector<Value> values;
  forEachValue(op, [&](const ArgSpec &arg, Value value) {
    if (!arg.typeVariable.empty())
      values.push_back(value);
  });
  return values;
}

/// Whether the operands of `op` may have different shapes at run time.
bool mayBroadcast(Operation *op) {
  Value first = op->getOperand(0);
  return !llvm::all_of(op->getOperands(), [&](Value operand) {
    return operand == first || (isRanked(first) && isRanked(operand) && isStatic(shapeOf(first)) &&
                                shapeOf(operand) == shapeOf(first));
  });
}

// These serve the conditions of the tables' `version` lines.

int64_t highestRank(TableOp op) {
  int64_t highest = 0;
  for (Value value : getTypedValues(op))
    if (isRanked(value))
      highest = std::max(highest, rankOf(value));
  return highest;
}

bool involves(Operation *op, DTypeSet types) {
  return types.contains(dtypeOf(op->getOperand(0))) || types.contains(dtypeOf(op->getResult(0)));
}

bool isHybrid(TableOp op) {
  DType weights = dtypeOf(op.getOperand(Builtin::of(op)->weights));
  return dtypeOf(op.getResult()) == DType::F32 &&
         (storageOf(weights) == DType::I8 || weights == DType::QI4);
}

bool isPerChannel(Value value) {
  return isa<quant::UniformQuantizedPerAxisType>(getElementTypeOrSelf(value));
}

bool isSparse(Value value) {
  return isa_and_present<PseudoSparseConstOp, PseudoSparseQconstOp>(value.getDefiningOp());
}

bool isAsymmetric(Operation *op) {
  auto flag = op->getAttrOfType<BoolAttr>("asymmetric_quantize_inputs");
  return flag && flag.getValue();
}

/// Whether the product of the stored integers is multiplied by 1 or more.
bool scalesUp(MulOp op) {
  auto scaleOf = [](Value value) {
    auto type = dyn_cast<quant::UniformQuantizedType>(getElementTypeOrSelf(value));
    return type ? type.getScale() : 0;
  };
  return scaleOf(op.getOutput()) > 0 &&
         scaleOf(op.getLhs()) * scaleOf(op.getRhs()) >= scaleOf(op.getOutput());
}

bool isGrouped(Conv2DOp op) {
  if (!isRanked(op.getInput()) || !isRanked(op.getFilter()) || rankOf(op.getInput()) != 4 ||
      rankOf(op.getFilter()) != 4)
    return false;
  int64_t channels = shapeOf(op.getInput()).back(), perGroup = shapeOf(op.getFilter()).back();
  return isStatic({channels, perGroup}) && channels != perGroup;
}

#include "dialects/tfl/builtins.cpp.inc"

} // namespace

const Builtin *Builtin::of(const OpSpec &spec) {
  const Builtin &builtin = kBuiltins[&spec - kOps];
  return builtin.versions.empty() ? nullptr : &builtin;
}

const Builtin *Builtin::of(Operation *op) {
  return isTflOp(op) ? of(TableOp(op).getSpec()) : nullptr;
}

const Version &Builtin::versionFor(TableOp op) const {
  SmallVector<Value> typed = getTypedValues(op);
  // What was needed for an integer type is also needed for the quantized type that it stores.
  auto isFor = [&](DTypeSet types) {
    return !typed.empty() &&
           (types.contains(dtypeOf(typed[0])) || types.contains(storageOf(dtypeOf(typed[0]))));
  };
  for (const Version &version : llvm::reverse(versions))
    if ((version.types.empty() || isFor(version.types)) &&
        (!version.applies || version.applies(op)))
      return version;
  return versions.front();
}

bool broadcastsTooFar(TableOp op) {
  int64_t limit = Builtin::of(op)->maxBroadcastRank;
  if (limit == kMaxRank || !isRanked(op.getResult()))
    return false;
  // Equal shapes escape the kernel's limit.
  return rankOf(op.getResult()) > (mayBroadcast(op) ? limit : kHighestRankInXnnpack);
}

std::optional<std::string> findRuntimeObstacle(TableOp op) {
  const Builtin *builtin = Builtin::of(op);
  if (!builtin)
    return std::nullopt;
  StringRef kernel = tflite::EnumNameBuiltinOperator(builtin->code);
  std::optional<std::string> obstacle;
  forEachValue(op, [&](const ArgSpec &arg, Value value) {
    bool limitsRank = !arg.typeVariable.empty() && arg.arity != Arity::Optional && isRanked(value);
    bool isWeight =
        isQuantized(dtypeOf(value)) &&
        llvm::is_contained({builtin->weights, builtin->bias}, &arg - op.getSpec().operands.data());
    if (!arg.types.empty() && !arg.types.contains(dtypeOf(value)) && !isWeight)
      obstacle = formatted("TFLite's {0} does not take {1}", kernel, nameOf(dtypeOf(value)));
    else if (limitsRank && (rankOf(value) < builtin->minRank || rankOf(value) > builtin->maxRank))
      obstacle = formatted("TFLite's {0} does not take rank {1}", kernel, rankOf(value));
  });
  if (!obstacle && broadcastsTooFar(op))
    obstacle =
        formatted("TFLite's {0} does not broadcast at rank {1}", kernel, rankOf(op.getResult()));
  return obstacle;
}

} // namespace skerry::tfl
