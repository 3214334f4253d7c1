// The shapes of one op's results, from what is known about its operands. The same rules refine
// types, check a model and size the evaluator's results.
#pragma once

#include "dialects/table/op_spec.h"
#include "shapes/dim.h"

namespace skerry {

struct ListFacts;

/// What is known about a value.
struct Facts {
  std::optional<Dims> shape;
  std::optional<Dims> elements; // of a short list of integers that is not wholly constant
  std::optional<Tensor> constant;
  std::shared_ptr<const ListFacts> list; // of a TensorList

  static Facts of(const Tensor &tensor) { return {toDims(tensor.shape()), std::nullopt, tensor}; }

  /// The elements of a list of integers, from `constant` or from `elements`.
  std::optional<Dims> getElements() const;
};

/// The facts about an op's operands, looked up by operand.
class OperandFacts {
public:
  OperandFacts(Operation *op, ArrayRef<const Facts *> facts) : op(op), facts(facts) {}

  const Facts &operator[](Value operand) const;
  ArrayRef<const Facts *> all() const { return facts; }

  /// These two are for operands of known rank.
  const Dims &shape(Value operand) const;
  int64_t rank(Value operand) const { return std::ssize(shape(operand)); }

  /// The elements of a list of integers, some of which may be unknown; nothing if its length is.
  std::optional<Dims> elements(Value operand) const;

  /// The elements of a constant list of integers.
  std::optional<Ints> ints(Value operand) const;

  /// The element of a constant that has only one.
  std::optional<int64_t> integer(Value operand) const;

private:
  Operation *op;
  ArrayRef<const Facts *> facts;
};

/// A shape, or nothing, for each result.
using ResultShapes = SmallVector<std::optional<Dims>, 1>;

/// Fails if TensorFlow would refuse to run `op` on such operands.
Expected<ResultShapes> inferShapes(Operation *op, const OperandFacts &operands);

/// The same, with the further rules that only verifiers use.
Expected<ResultShapes> inferShapesToVerify(Operation *op, const OperandFacts &operands);

/// Whether `inferShapes` knows the op.
bool hasShapeRule(const OpSpec &spec);

} // namespace skerry
