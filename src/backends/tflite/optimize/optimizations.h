// The families of rules that the passes on `tfl` ops are made of.
#pragma once

#include "backends/tflite/optimize/values.h"

namespace skerry::optimize {

void addActivationRules(Rules &rules, bool isPortable);
void addAffineInputRules(Rules &rules, bool scalesDenseLayers);
void addAffineRules(Rules &rules);
void addArithmeticRules(Rules &rules);
void addCanonicalRules(Rules &rules);
void addDenseRules(Rules &rules);
void addIdentityRules(Rules &rules);
void addIdiomRules(Rules &rules);
void addLayoutRules(Rules &rules);
void addLogicRules(Rules &rules);
void addMatmulRules(Rules &rules);
void addPaddingRules(Rules &rules);
void addResamplingRules(Rules &rules);
void addSearchRules(Rules &rules);
void addShapeVectorRules(Rules &rules);
void addSlicingRules(Rules &rules);
void addSlopeRules(Rules &rules);
void addTransposeSinkingRules(Rules &rules);
void addUnitAxisRules(Rules &rules);
void addWideningRules(Rules &rules);

struct BroadcastOptions {
  bool shrinksConstants = false;   // whose elements are all equal
  bool trustsDynamicSizes = false; // to be equal where they meet
};
void addBroadcastRules(Rules &rules, BroadcastOptions options = {});

/// Merges and folds the reshapes, pads and slices that a pass has added to an optimized function.
LogicalResult tidy(FuncOp function);

/// Puts a reshape in front of a layer that would flatten its input itself.
void flattenExplicitly(tfl::FullyConnectedOp op);

/// The left side of `op` times the transpose of the matrix `weights`.
Outcome becomeDense(tfl::BatchMatmulOp op, Value weights, Emitter &e);

} // namespace skerry::optimize
