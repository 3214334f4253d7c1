// What the files that map StableHLO to `tf` share. A rule gets an op whose operands are `tf` values
// of known rank, and checks whatever else it relies on.
#pragma once

#include "dialects/stablehlo/attributes.h"
#include "dialects/stablehlo/ops.h"
#include "kernels/reduction.h"
#include "rewrite/terms.h"

namespace skerry::stablehlo {

using Terms = SmallVector<Term, 2>;

void addElementwiseRules(RuleSet &rules);
void addGatherRules(RuleSet &rules);
void addLayerRules(RuleSet &rules);
void addReductionRules(RuleSet &rules);
void addShapeRules(RuleSet &rules);
void addSortRules(RuleSet &rules);
void addWindowRules(RuleSet &rules);

/// Replaces `root` by what the rule for the StableHLO op `op` makes. They may be the same op.
Error lowerInPlaceOf(Operation *root, Operation *op);

Terms toTerms(ValueRange values, Emitter &e);
inline Outcome toOutcome(const Terms &terms) {
  return SmallVector<Value>(terms.begin(), terms.end());
}
inline Error mismatch() { return fail("its operands do not fit it\nExport the model again."); }

// Broadcasts. StableHLO spells out each one, and `tf` does most of them by itself.

/// A `tf.BroadcastTo` that is not folded, so that an elementwise op can look through it.
Term broadcastLazily(Term value, Term shape);

/// The operand of such an op, or else `value`.
Term skipBroadcast(Term value);

// Shapes.

/// The elements of a vector of `count` sizes, as int32 scalars.
Expected<SmallVector<Value>> splitSizes(Term vector, int64_t count);

/// 0, 1, ... up to `size`, shaped to have `axesAfter` further axes of size 1.
Term countAlong(Value size, int64_t axesAfter, Emitter &e);

/// Pads `value` by a low and a high int32 scalar for each axis. Negative ones crop it.
Term padEdges(Term value, ArrayRef<Value> edges, Value filler);
Term padEdges(Term value, ArrayRef<int64_t> edges, Value filler);

/// Puts `gaps[axis]` fillers between each two elements.
Term padInterior(Term value, ArrayRef<int64_t> gaps, Value filler);

/// Whether `low` and `high` are what "SAME" pads an axis of `size` by, which may be dynamic.
bool isSamePadding(int64_t size, int64_t window, int64_t stride, int64_t low, int64_t high);

/// `first`, and then the other axes of a tensor of this rank.
Ints withOtherAxes(ArrayRef<int64_t> first, int64_t rank);
Ints findOtherAxes(ArrayRef<int64_t> axes, int64_t rank);

/// `operand` with `axes` joined into its first.
Term joinAxes(Term operand, ArrayRef<int64_t> axes);

// The bodies of reductions, scatters and sorts.

/// Runs a body that was written for scalars on whole tensors, which broadcast. Gives its results,
/// or else the `wanted` ones of its values.
Expected<Terms> applyBody(Region &body, ArrayRef<Term> arguments, Emitter &e,
                          ValueRange wanted = {});

/// The same for the body of a reduction, which takes two of each of its values.
Expected<Terms> combine(Region &body, const Terms &left, const Terms &right);

/// The `count` inputs of a reduction, and their initial values.
Expected<std::pair<Terms, Terms>> splitInitials(ValueRange operands, size_t count, Emitter &e);

/// What `body` does to its two arguments, if it is one op. For bools, "or" is a maximum.
std::optional<kernels::Reduction> findReduction(Region &body);

/// Whether `initial` is a constant that `reduction` changes nothing by.
bool isIdentity(Value initial, kernels::Reduction reduction);

/// How `value` is computed from the arguments of its block, as in "select(GT(0,1),0,1)".
std::string describeFormula(Value value);

/// Integers that have the order of the floats `value`, with -0 before 0 and NaNs at the ends.
Term toTotalOrder(Term value);

} // namespace skerry::stablehlo
