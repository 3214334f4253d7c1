#include "analysis/shape_analysis.h"

#include "analysis/shape_arithmetic.h"
#include "dialects/tf/ops.h"
#include "eval/evaluate.h"
#include "kernels/cast.h"

namespace skerry {

static std::optional<Dims> declaredDims(Value value) {
  return isRanked(value) ? std::optional(toDims(shapeOf(value))) : std::nullopt;
}

Facts &ShapeAnalysis::record(Value value, Facts facts) {
  if (facts.shape)
    for (Dim &dim : *facts.shape)
      dim = dim.isKnown() ? dim : Dim::symbol(++symbolCount);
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

Error ShapeAnalysis::visit(Operation *op, const OperandFacts &operands) {
  std::optional<Tensors> constants = foldIfConstant(op, operands);
  ResultShapes shapes = constants ? ResultShapes() : SKERRY_TRY(inferShapes(op, operands));
  SmallVector<Dims, 1> elements = constants ? SmallVector<Dims, 1>() : inferElements(op, operands);

  for (auto [index, result] : llvm::enumerate(op->getResults())) {
    if (!isa<TensorType>(result.getType()))
      continue;
    Facts facts = constants ? Facts::of((*constants)[index]) : Facts{shapes[index]};
    if (std::optional<Dims> declared = declaredDims(result)) {
      std::optional<Dims> both = facts.shape ? unify(*facts.shape, *declared) : declared;
      if (!both)
        return fail("{0} gives {1}, but is declared to give {2}", op->getName().stripDialect(),
                    formatShape(toShape(facts.shape.value_or(Dims()))),
                    formatShape(shapeOf(result)));
      facts.shape = both;
    }
    if (facts.shape)
      result.setType(RankedTensorType::get(toShape(*facts.shape), getElementTypeOrSelf(result)));
    if (index < elements.size() && facts.shape &&
        product(*facts.shape) == std::ssize(elements[index]))
      facts.elements = elements[index];
    if (!facts.constant)
      facts.constant = findImpliedConstant(result, facts);
    record(result, std::move(facts));
  }
  return Error::success();
}

Error ShapeAnalysis::visit(Operation *op) {
  if (!op->hasTrait<OpTrait::ConstantLike>())
    return withOperands(op, [&](const OperandFacts &operands) { return visit(op, operands); });
  if (Value result = op->getResult(0);
      const std::optional<Tensor> &constant = (*this)[result].constant)
    result.setType(refineType(result.getType(), typeOf(op->getContext(), *constant)));
  return Error::success();
}

} // namespace skerry
