// The operators that a device has kernels for. Unlike a delegate, it runs no others.
#pragma once

#include "dialects/table/table_op.h"
#include "formats/tflite/schema_generated.h"

namespace skerry {

/// The uses of one operator that a device takes.
struct Kernel {
  tflite::BuiltinOperator code;

  /// The element types of its data. Weights, indices and conditions have their own.
  DTypeSet types;

  /// Further conditions on its options, shapes and constants; may be null.
  bool (*takesForm)(TableOp);
};

struct Kernels {
  /// Null if it takes no use of the operator.
  const Kernel *find(tflite::BuiltinOperator code) const;

  /// Why it cannot run the operator `op`. With `mayBeQuantized`, float32 is no obstacle.
  std::optional<std::string> findObstacle(Operation *op, bool mayBeQuantized) const;

  StringRef name; // as in a sentence
  ArrayRef<Kernel> rows;
  int64_t maxRank;

  /// Whether it takes a float layer with weights of float16 or int8.
  bool widensWeights;
};

// Conditions that several targets have.

/// Whether all operands but the first are constants.
bool hasConstantParameters(TableOp op);

bool hasUnitBeta(TableOp softmax);

/// Whether a depthwise convolution has a multiplier of 1, or an image of one channel.
bool multipliesAtMostOneChannel(TableOp depthwise);

} // namespace skerry
