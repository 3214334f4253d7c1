// What the rules on `tfl` ops ask about values, and the small things that they build.
#pragma once

#include "dialects/tfl/builtin.h"
#include "dialects/tfl/ops.h"
#include "rewrite/match.h"
#include "rewrite/rules.h"

namespace skerry::optimize {

template <typename... Ops>
struct OpList {
  static bool contains(Operation *op) { return isa_and_present<Ops...>(op); }
};

/// These take null too.
inline bool isReduction(Operation *op) { return tfl::hasFact(op, &tfl::Builtin::isReduction); }
bool isElementwise(Operation *op);

/// Adds `rule` for each builtin whose row passes `test`.
void addForBuiltins(Rules &rules, function_ref<bool(const OpSpec &)> test,
                    const Rules::Function &rule);
void addForElementwiseOps(Rules &rules, const Rules::Function &rule);
void addForReductions(Rules &rules, const Rules::Function &rule);

/// One float32 accumulator stays within about 1e-4 of the true sum of this many similar numbers.
constexpr int64_t kLongestSum = 1 << 15;

inline bool isFloat32(Value value) { return getElementTypeOrSelf(value).isF32(); }
bool isQuantized(Value value);
bool isQuantizedPerAxis(Value value);

/// The type of `value` with another shape.
inline Type withShape(Value value, ArrayRef<int64_t> shape) {
  return RankedTensorType::get(shape, getElementTypeOrSelf(value));
}

constexpr StringRef kActivation = "fused_activation_function";

using tfl::activationOf;

/// The `Op` that gives `value` to one user only, if it has no fused activation.
template <typename Op>
Op findPlainProducer(Value value) {
  Op op = value ? findSoleProducer<Op>(value) : Op();
  return op && activationOf(op) == "NONE" ? op : Op();
}

inline bool feedsOnlyReshape(Value value) {
  return value.hasOneUse() && isa<tfl::ReshapeOp>(*value.user_begin());
}

/// Whether the constant `axes` names the last axis of `value`, and no other.
bool isLastAxis(Value axes, Value value);

/// Whether the runtime has a kernel for the op that gives `value`.
bool isRunnable(Value value);

/// The constant permutation of `op`, which may be null.
std::optional<Ints> findOrder(tfl::TransposeOp op);

/// `value` in the shape `shape`, by one reshape at most. Null if no constant target gives that
/// shape at every size.
Value reshaped(Value value, ArrayRef<int64_t> shape, Emitter &e);

/// The same, as a replacement for `op`.
Outcome reshapeLike(TableOp op, Value value, Emitter &e);

/// The ranked `value`, transposed at run time if it has to be.
Value transposed(Value value, ArrayRef<int64_t> order, Emitter &e);

/// A constant as a `tfl.pseudo_const`, for the places where TensorFlow's passes spell it so.
Value pseudoConstant(const Tensor &tensor, Emitter &e);

/// The op that gives a float value, perhaps by way of a reshape, if nothing else uses the value.
/// What is applied to each element after it can be fused into it.
struct Producer {
  static std::optional<Producer> of(Value value);

  /// The value that results if `replacement` takes the place of the op.
  Value reshapeLikeBefore(Value replacement, Emitter &e);

  TableOp op;
  tfl::ReshapeOp reshape; // may be null
};

} // namespace skerry::optimize
