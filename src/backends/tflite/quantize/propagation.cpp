#include "backends/tflite/quantize/propagation.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"
#include "mlir/IR/Iterators.h"

namespace skerry::quantize {

using namespace tfl;

static QuantizedType findOperandType(Value operand) {
  Value source = findQuantizedSource(operand);
  return source ? quantizedTypeOf(source) : nullptr;
}

static QuantizedType findResultType(Value result) {
  QuantizeOp user = findSoleQuantize(result);
  return user ? quantizedTypeOf(user.getResult()) : nullptr;
}

static bool hasSeveralScales(QuantizedType type) {
  return isa<quant::UniformQuantizedPerAxisType, quant::UniformQuantizedSubChannelType>(type);
}

/// The type of the result of `op`, whose first operand has `type` with several scales; or null.
static QuantizedType followAxis(Operation *op, QuantizedType type) {
  if (!isa<quant::UniformQuantizedPerAxisType>(type))
    return nullptr;
  std::optional<Shape> from = findShape(op->getOperand(0)), to = findShape(op->getResult(0));
  if (isa<ReshapeOp>(op) && from && to)
    return reshaped(type, *from, *to);
  std::optional<Ints> order = isa<TransposeOp>(op) ? findInts(op->getOperand(1)) : std::nullopt;
  return order ? transposed(type, *order) : nullptr;
}

QuantizedType findSpanningType(ArrayRef<QuantizedType> types, Range range) {
  for (QuantizedType type : types)
    range = range.joined(quantParamsOf(type).rangeOf(0));
  if (types.empty() || !range.isFinite() || llvm::any_of(types, hasSeveralScales))
    return nullptr;
  const auto *widest =
      llvm::find_if(types, [&](QuantizedType type) { return covers(type, range); });
  return widest != types.end() ? *widest
                               : IntegerFormat::of(types[0]).fit(types[0].getContext(), range);
}

bool isFarCoarser(QuantizedType type, QuantizedType other) {
  constexpr double kMostCoarsening = 16;
  return quantParamsOf(type).scales.front() > kMostCoarsening * quantParamsOf(other).scales.front();
}

static QuantizedType spanOperands(Operation *op) {
  SmallVector<QuantizedType> types;
  Range constants;
  for (Value operand : op->getOperands()) {
    if (QuantizedType type = findOperandType(operand))
      types.push_back(type);
    else if (std::optional<Tensor> constant = findFloats(operand))
      constants = constants.joined(kernels::findRanges(*constant).front());
  }
  return findSpanningType(types, constants);
}

/// Whether `op` gives the same if its operands are clamped as if its result is.
static bool commutesWithClamp(Operation *op) {
  return op->getNumResults() == 1 && !isa<AveragePool2DOp, ResizeBilinearOp>(op);
}

/// Whether `type` would clamp an operand of `op` that has no range, in a way that shows.
static bool clampsOperand(Operation *op, QuantizedType type) {
  bool isClampedAnyway = commutesWithClamp(op) && findResultType(op->getResult(0)) == type;
  return llvm::any_of(op->getOperands(), [&](Value operand) {
    return isFloat32(operand) && !findFloats(operand) && !findOperandType(operand) &&
           !(isClampedAnyway && operand.hasOneUse());
  });
}

/// Whether `type` would round an operand of `op` far more than its result is rounded anyway.
static bool swampsOperand(Operation *op, QuantizedType type) {
  return findResultType(op->getResult(0)) != type &&
         llvm::any_of(op->getOperands(), [&](Value operand) {
           QuantizedType own = findOperandType(operand);
           return own && isFarCoarser(type, own);
         });
}

/// The type that the values of `op` are to share, or null if none of them has one yet.
static QuantizedType chooseSharedType(Operation *op, bool isUnmeasured) {
  if (op->getNumOperands() > 1 && op->getNumResults() == 1 &&
      (!isUnmeasured || commutesWithClamp(op)))
    if (QuantizedType type = findResultType(op->getResult(0)))
      return hasSeveralScales(type) ? nullptr : type;
  if (QuantizedType type = spanOperands(op))
    return type;
  for (Value result : op->getResults())
    if (QuantizedType type = findResultType(result); type && !hasSeveralScales(type))
      return type;
  return nullptr;
}

static void requantizeToShare(Operation *op, QuantizedType type, StringRef mark) {
  // The kernel for uint8 rescales its operands itself.
  if (isa<ConcatenationOp>(op) && !type.isSigned())
    return;
  for (OpOperand &operand : op->getOpOperands())
    if (QuantizedType own = findOperandType(operand.get()); own && own != type) {
      OpBuilder builder(operand.get().getDefiningOp());
      Value source = findQuantizedSource(operand.get());
      operand.set(createDequantize(builder, createQuantize(builder, source, type)));
    }
  for (Value result : op->getResults())
    if (QuantizedType own = findResultType(result); own && own != type)
      insertPair(result, type, mark);
}

void propagateScales(FuncOp function, StringRef mark, bool isUnmeasured) {
  llvm::SetVector<Operation *> waiting;
  llvm::MapVector<Operation *, QuantizedType> settled;
  auto enqueue = [&](Operation *op) {
    if (op && !settled.contains(op) && Scheme::of(op).sharesScale &&
        llvm::any_of(op->getResults(), isFloat32))
      waiting.insert(op);
  };
  function.walk<WalkOrder::PostOrder, ReverseIterator>(enqueue);

  ConstantPairs constants(mark);
  while (!waiting.empty()) {
    Operation *op = waiting.pop_back_val();
    if (QuantizedType first = findOperandType(op->getOperand(0));
        first && hasSeveralScales(first)) {
      if (QuantizedType type = followAxis(op, first); type && !findResultType(op->getResult(0))) {
        llvm::for_each(op->getUsers(), enqueue);
        insertPair(op->getResult(0), type, mark);
      }
      continue;
    }
    QuantizedType type = chooseSharedType(op, isUnmeasured);
    if (!type || (isUnmeasured && (clampsOperand(op, type) || swampsOperand(op, type))))
      continue;
    settled[op] = type;
    auto spreadTo = [&](Value value) {
      enqueue(value.getDefiningOp());
      llvm::for_each(value.getUsers(), enqueue);
      insertPair(value, type, mark);
    };
    for (OpOperand &operand : op->getOpOperands()) {
      if (findFloats(operand.get()))
        constants.insert(operand, operand.get(), type);
      else if (isFloat32(operand.get()) && !findOperandType(operand.get()))
        spreadTo(operand.get());
    }
    for (Value result : op->getResults())
      if (isFloat32(result) && !result.use_empty() && !findResultType(result))
        spreadTo(result);
  }
  for (auto [op, type] : settled)
    requantizeToShare(op, type, mark);
  function.walk([](DequantizeOp op) {
    if (op->use_empty())
      op->erase();
  });
}

void mergeRequantizations(FuncOp function) {
  function.walk([](QuantizeOp op) {
    if (Value source = findQuantizedSource(op.getOperand(0)))
      op->setOperand(0, source);
    if (op.getOperand(0).getType() == op.getResult().getType())
      op.getResult().replaceAllUsesWith(op.getOperand(0));
  });
  eraseUnusedConversions(function);
}

void skipIntermediateTypes(FuncOp function) {
  function.walk([](QuantizeOp op) {
    auto first = op.getOperand(0).getDefiningOp<QuantizeOp>();
    QuantizedType last = quantizedTypeOf(op.getResult());
    if (!first || !last || !findSoleQuantize(first.getResult()) ||
        !quantizedTypeOf(first.getResult()))
      return;
    if (Operation *producer = first.getOperand(0).getDefiningOp())
      if (Scheme scheme = Scheme::of(producer); scheme.sharesScale || scheme.fixedRange)
        return;
    if (!first->hasAttr(kVolatile) &&
        quantizedTypeOf(first.getResult()).getStorageType() != last.getStorageType())
      return;
    // A type that training chose also clamps.
    if (first->hasAttr(kVolatile) ||
        covers(quantizedTypeOf(first.getResult()), quantParamsOf(last).rangeOf(0)))
      op->setOperand(0, first.getOperand(0));
  });
  eraseUnusedConversions(function);
}

} // namespace skerry::quantize
