// What the .tflite format and its runtime say about a `tfl` op.
#pragma once

#include "dialects/table/table_op.h"
#include "formats/tflite/schema_generated.h"

namespace skerry::tfl {

/// One version of an operator, and the uses that need it.
struct Version {
  int number;
  StringRef runtime;            // the first release that has it
  DTypeSet types;               // needed for these types of `T`; empty for all
  bool (*applies)(Operation *); // and where this holds; may be null
};

struct Builtin {
  tflite::BuiltinOperator code = {};
  tflite::BuiltinOptions options = {};
  ArrayRef<Version> versions; // from the lowest, which any use may have
  StringRef resultTypeOption; // a field of the options that repeats the last result's type

  // The kernel's limits on the rank of the values of type `T`.
  int64_t minRank = 0, maxRank = kMaxRank;
  int64_t maxBroadcastRank = kMaxRank; // holds only if the operands' shapes may differ

  /// Null for an op that is not an operator in the file, such as a constant.
  static const Builtin *of(Operation *op);

  /// The lowest version that can run `op`.
  const Version &versionFor(TableOp op) const;
};

/// The operands and results whose element type is the type variable `T`.
SmallVector<Value> getTypedValues(TableOp op);

/// Whether the operands of `op` may have different shapes at run time.
bool mayBroadcast(Operation *op);

/// Why the runtime's kernel cannot run `op`, or nothing if it can.
std::optional<std::string> findRuntimeObstacle(TableOp op);

} // namespace skerry::tfl
