#include "analysis/shape_analysis.h"

#include "analysis/list_shapes.h"
#include "analysis/shape_arithmetic.h"
#include "dialects/tf/ops.h"
#include "kernels/cast.h"
#include "reference/evaluate.h"

namespace skerry {

static std::optional<Dims> declaredDims(Value value) {
  return isRanked(value) ? std::optional(toDims(shapeOf(value))) : std::nullopt;
}

Facts &ShapeAnalysis::record(Value value, Facts facts) {
  if (facts.shape)
    for (auto [axis, dim] : llvm::enumerate(*facts.shape))
      if (!dim.isKnown()) {
        origins.emplace_back(value, axis);
        dim = Dim::symbol(origins.size());
      }
  return *(known[value] = new (storage.Allocate()) Facts(std::move(facts)));
}

const Facts &ShapeAnalysis::operator[](Value value) {
  if (const Facts *facts = known.lookup(value))
    return *facts;
  std::optional<Tensor> constant = findConstant(value);
  return record(value, constant ? Facts::of(*constant) : Facts{declaredDims(value)});
}

bool ShapeAnalysis::haveSameShape(Value left, Value right) {
  return (*this)[left].shape && (*this)[left].shape == (*this)[right].shape;
}

static std::optional<Tensors> foldIfConstant(Operation *op, const OperandFacts &operands) {
  Tensors constants;
  for (const Facts *facts : operands.all()) {
    if (!facts->constant)
      return std::nullopt;
    constants.push_back(*facts->constant);
  }
  return fold(op, constants);
}

/// The value of a result that needs no operand's data: it is empty, or made of static sizes.
static std::optional<Tensor> findImpliedConstant(Value result, const Facts &facts) {
  DType dtype = dtypeOf(result);
  if (!facts.shape || !isStatic(toShape(*facts.shape)) || sizeOf(dtype) == 0)
    return std::nullopt;
  Shape shape = toShape(*facts.shape);
  if (llvm::is_contained(shape, 0))
    return Tensor::zeros(dtype, shape);
  if (!facts.elements || !isStatic(toShape(*facts.elements)))
    return std::nullopt;
  return kernels::cast(Tensor::of<int64_t>(shape, toShape(*facts.elements)), dtype);
}

Error ShapeAnalysis::recordResult(Operation *op, Value result, Facts facts) {
  if (std::optional<Dims> declared = declaredDims(result)) {
    std::optional<Dims> both = facts.shape ? unify(*facts.shape, *declared) : declared;
    if (!both)
      return fail("{0} gives {1}, but is declared to give {2}", op->getName().stripDialect(),
                  formatShape(toShape(facts.shape.value_or(Dims()))), formatShape(shapeOf(result)));
    facts.shape = both;
  }
  if (facts.elements && (!facts.shape || product(*facts.shape) != std::ssize(*facts.elements)))
    facts.elements.reset();
  if (!facts.constant)
    facts.constant = findImpliedConstant(result, facts);
  record(result, std::move(facts));
  return Error::success();
}

static Expected<SmallVector<Facts, 1>> inferResults(Operation *op, const OperandFacts &operands) {
  if (std::optional<Tensors> constants = foldIfConstant(op, operands))
    return SmallVector<Facts, 1>(llvm::map_range(*constants, Facts::of));
  SmallVector<Facts, 1> results = inferListOp(op, operands);
  if (!results.empty())
    return results;
  for (std::optional<Dims> &shape : SKERRY_TRY(inferShapes(op, operands)))
    results.push_back({std::move(shape)});
  for (auto [facts, elements] : llvm::zip(results, inferElements(op, operands)))
    facts.elements = elements;
  return results;
}

Error ShapeAnalysis::visit(Operation *op) {
  if (op->hasTrait<OpTrait::ConstantLike>() || !isa<TableOp>(op))
    return Error::success();
  auto results =
      SKERRY_TRY(withOperands(op, [&](const OperandFacts &in) { return inferResults(op, in); }));
  for (auto [result, facts] : llvm::zip(op->getResults(), results))
    SKERRY_TRY(recordResult(op, result, std::move(facts)));
  return Error::success();
}

void ShapeAnalysis::refineTypes(ValueRange values) {
  for (Value value : values) {
    if (!isa<TensorType>(value.getType()) || (isRanked(value) && isStatic(shapeOf(value))))
      continue;
    if (const std::optional<Dims> &shape = (*this)[value].shape)
      value.setType(RankedTensorType::get(toShape(*shape), getElementTypeOrSelf(value)));
  }
}

std::optional<std::pair<Value, int64_t>> ShapeAnalysis::findOrigin(Dim dim) const {
  std::optional<uint32_t> symbol = dim.asSymbol();
  return symbol ? std::optional(origins[*symbol - 1]) : std::nullopt;
}

} // namespace skerry
