// What a row demands of an op's shapes, attributes and constant operands, and the one check of it.
// docs/adding-an-op.md describes the facts that make these constraints.
#pragma once

#include "dialects/table/table_op.h"

namespace skerry {

struct Constraint {
  enum class Kind : uint8_t {
    Shapes, // `text` is a pattern such as "[...,n,2]", or a variable for the whole shape
    Ranks,  // `text` is a variable. Bounds on a rank are in `ArgSpec`.
    Length, // of a list; `text` is a variable, or an interval such as "2..16"
    Range,  // `text` is the interval of each number in an attribute or a constant
    Axes,   // each number is an axis of the operand `text`
    Rule,   // the op's shape rule accepts its "operands", or its "results" as well
  };

  const OpSpec *op;
  Kind kind;
  StringRef subject; // the name of an operand, a result or an attribute
  StringRef text;
};

/// Hands each op its part of `table`, which is sorted by op.
void addConstraints(MLIRContext *context, ArrayRef<Constraint> table);

/// What the variables in an op's constraints stand for.
class Bindings {
public:
  /// Fails if `op`, which agrees with its row's signature, breaks a constraint. Shape rules are a
  /// layer above, so `Rule` is left to src/shapes.
  static Expected<Bindings> of(TableOp op);

  /// The shape of `value`, which belongs to `arg`. If its type has no rank, the row may imply one.
  std::optional<Shape> findImpliedShape(const ArgSpec &arg, Value value) const;

private:
  Bindings(TableOp op, ArrayRef<Constraint> constraints) : op(op), constraints(constraints) {}

  Error check(const Constraint &constraint);
  Error checkShape(const Constraint &constraint, ArrayRef<int64_t> shape);
  bool matchSizes(StringRef pattern, ArrayRef<int64_t> shape);
  bool matchNumber(StringRef pattern, int64_t number);
  std::string describe(StringRef pattern) const;

  TableOp op;
  ArrayRef<Constraint> constraints;
  llvm::SmallDenseMap<StringRef, int64_t, 4> numbers;
  llvm::SmallDenseMap<StringRef, Shape, 2> shapes;
};

inline Error checkConstraints(TableOp op) { return Bindings::of(op).takeError(); }

} // namespace skerry
