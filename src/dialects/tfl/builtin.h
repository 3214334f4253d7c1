// What the .tflite format and its runtime say about a `tfl` op.
#pragma once

#include "dialects/table/table_op.h"
#include "formats/tflite/options_table.h"

namespace skerry::tfl {

/// Some uses of an operator, and the first release of TFLite that runs them.
struct Requirement {
  StringRef runtime;
  DTypeSet types;               // the uses with these types of `T`; empty for all
  bool (*applies)(Operation *); // where this holds; may be null

  bool holdsFor(TableOp op) const;
};

/// One version of an operator, and the uses that need it.
struct Version : Requirement {
  int number;
};

/// How the quantization of an op's results is tied to that of its operands.
enum class Scales : uint8_t {
  Free,  // the kernel rescales
  Same,  // it only moves or compares the stored integers
  Fixed, // it dictates the scale and the zero point of its result
};

using SpecGetter = const OpSpec &(*)();

struct Builtin {
  tflite::BuiltinOperator code = {};
  formats::lite::OptionsTable options;
  ArrayRef<Version> versions;        // from the lowest, which any use may have
  ArrayRef<Requirement> unversioned; // uses that the kernel gained without a new version
  StringRef resultTypeOption;        // a field of the options that repeats the last result's type

  // The kernel's limits on the rank of the values of type `T`.
  int64_t minRank = 0, maxRank = kMaxRank;
  int64_t maxBroadcastRank = kMaxRank; // holds only if the operands' shapes may differ

  uint64_t stateOperands = 0; // a bit for each operand that the kernel updates in place
  uint64_t sizeOperands = 0;  // a bit for each operand whose elements decide a result's shape

  Scales scales = Scales::Free;
  double fixedScale = 0; // for int8; uint8 adds 128 to the zero point
  int64_t fixedZeroPoint = 0;
  // Positions of operands and of an axis of the weights, or -1.
  int weights = -1, channelAxis = -1, bias = -1;

  /// The `tf` ops that are legalized to it. The kernel of the first one evaluates it.
  ArrayRef<SpecGetter> counterparts;
  /// Whether their operands or attributes differ from its own, so that both ways need code.
  bool adaptsCounterparts = false;

  bool isHybrid = false;      // takes quantized weights together with a float input
  bool isHomogeneous = false; // f(a * x) is a * f(x), for a positive number a
  bool isReduction = false;   // reduces operand 0 along the axes in operand 1
  bool movesData = false;     // only moves or counts elements, whatever they stand for
  /// Its kernel applies the fused activation to the result. Other ops have that attribute too, but
  /// their kernels refuse it or apply it elsewhere.
  bool clampsResult = false;
  bool isSizedByData = false; // no shape or constant tells the size of its result

  bool isState(OpOperand &use) const {
    return use.getOperandNumber() < 64 && (stateOperands >> use.getOperandNumber()) & 1;
  }

  /// Null for an op that is not an operator in the file, such as a constant.
  static const Builtin *of(Operation *op);
  static const Builtin *of(const OpSpec &spec);
};

/// Whether `op`, which may be null, is a builtin whose row states `fact`.
bool hasFact(Operation *op, bool Builtin::*fact);

/// The row that names the `tf` op `counterpart`, or null.
const OpSpec *findBuiltinFor(const OpSpec &counterpart);

/// Calls `visit` with each operand and result that is present, and its entry in the op's row.
void forEachValue(TableOp op, function_ref<void(const ArgSpec &, Value)> visit);

/// Whether the elementwise `op` has too high a rank for its kernel, given its operands' shapes.
bool broadcastsTooFar(TableOp op);

/// Whether `op` broadcasts too far, or has a value of too high a rank for its kernel.
bool exceedsRankLimits(TableOp op);

/// Why the runtime's kernel cannot run `op`, or nothing if it can.
std::optional<std::string> findRuntimeObstacle(TableOp op);

/// Checks what the kernel demands of the `tfl` op `op`, as far as that needs no shape rule.
Error checkOperands(TableOp op);

/// The fused activation of `op`, which is "NONE" also for an op that cannot have one.
inline StringRef activationOf(Operation *op) {
  return TableOp(op).get<StringRef>("fused_activation_function", "NONE");
}

} // namespace skerry::tfl
