// The families of rules that make up `tfl-optimize`.
#pragma once

#include "dialects/tfl/ops.h"
#include "passes/rewrite/match.h"
#include "passes/rewrite/rules.h"

namespace skerry::lite {

void addActivationRules(Rules &rules);
void addAffineRules(Rules &rules);
void addArithmeticRules(Rules &rules);
void addLayoutRules(Rules &rules);
void addPaddingRules(Rules &rules);
void addShapeVectorRules(Rules &rules);
void addSlopeRules(Rules &rules);
void addTransposeSinkingRules(Rules &rules);
void addUnitAxisRules(Rules &rules);

/// The constant permutation of `op`, which may be null.
std::optional<Ints> findOrder(tfl::TransposeOp op);

/// A reshape with a constant target, if there is one that gives `type` at every size.
Outcome reshapeTo(Value value, Type type, Emitter &e);

constexpr StringRef kActivation = "fused_activation_function";

/// "NONE" also for an op that cannot have one.
inline StringRef activationOf(TableOp op) { return op.get<StringRef>(kActivation, "NONE"); }

/// The op that gives a float32 value, perhaps by way of a reshape, if nothing else uses the value.
/// What is applied to each element after it can be fused into it.
struct Producer {
  static std::optional<Producer> of(Value value);

  /// The value that results if `replacement` takes the place of the op.
  Value reshapeLikeBefore(Value replacement, Emitter &e);

  TableOp op;
  tfl::ReshapeOp reshape; // may be null
};

} // namespace skerry::lite
