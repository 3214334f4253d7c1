// What the files that raise `tfl` ops share.
#pragma once

#include "dialects/tfl/ops.h"
#include "rewrite/terms.h"

namespace skerry::raising {

/// The name of a recurrent op, after which its states' variables are named.
constexpr StringRef kStateName = "tfl.state_name";

/// One op that is being raised. Its quantized operands are floats by now, unless it only picks
/// among their integers. An omitted one is null.
struct Call {
  /// The `tf` op `spec`, with the results of the op that is raised and those of its attributes that
  /// fit.
  SmallVector<Value> as(const OpSpec &spec, ValueRange inputs, ArrayRef<Attr> attrs = {}) const;

  TableOp op;
  Emitter &e;
  SmallVector<Term> operands;
  SmallVector<Type> resultTypes;
  double zero = 0; // the number that stands for it
};

using Raisings = OpFunctions<Outcome, const Call>;

void addCounterparts(Raisings &table);
void addLayers(Raisings &table);
void addRecurrentLayers(Raisings &table);

Term clamp(Term x, double low, double high);

/// `x`, clamped as the fused activation of `op` says.
Term clampAsFused(Term x, TableOp op);

inline Term plusIfGiven(Term x, Value other) { return other ? x + other : x; }

} // namespace skerry::raising
