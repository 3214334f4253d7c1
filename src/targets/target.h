// The runtime that a model is compiled for, as data. Passes ask it what they may write, what runs
// fast and which faults to work around.
#pragma once

#include "targets/costs.h"
#include "targets/delegate.h"
#include "targets/faults.h"
#include "targets/kernels.h"

namespace skerry {

/// The attribute of a module that names its target. A module without one is for `cpu`.
constexpr StringRef kTargetAttribute = "skerry.target";

/// The attribute with the oldest release of TFLite that the module must run in, such as "2.14.0".
constexpr StringRef kRuntimeAttribute = "skerry.runtime";

/// What becomes of a loop with a fixed number of turns.
enum class Loops : uint8_t { Kept, FusedIfLstm, Unrolled };

/// The sizes at which one form of a float op becomes faster than another.
struct Tuning {
  /// Up to so many channels, a strided convolution is faster with its columns merged.
  int64_t maxChannelsToMergeColumns;

  /// How many outputs a convolution computes at once. With fewer, it takes just as long.
  int64_t convolutionLanes;

  /// Whether PAD makes a call for each row of the last axis, however short that is.
  bool padsRowByRow;
};

struct Target {
  StringRef name;

  /// Why the runtime has no kernel for the types or ranks of a `tfl` op, or nothing if it has.
  std::optional<std::string> (*findObstacle)(TableOp);

  Delegate delegate;
  ArrayRef<Fault> faults;
  Tuning tuning;
  Costs costs;

  /// The only operators that it runs; null for all of LiteRT's. Such a device needs static shapes.
  const Kernels *kernels = nullptr;
  Loops loops = Loops::Kept;
  bool needsIntegers = false;
  bool hasLittleMemory = false; // so that each operator and each copy of a tensor counts
  bool hasArena = false;        // that TFLite Micro plans

  bool has(Fault fault) const { return llvm::is_contained(faults, fault); }

  /// The target of the module around `op`. A rule asks with the op that it replaces, since the ops
  /// that it drafts are in no module yet.
  static const Target &of(Operation *op);
};

/// Whether the target of `op` has `fault`.
inline bool hasFault(Operation *op, Fault fault) { return Target::of(op).has(fault); }

/// The release of TFLite that the module around `op` must run in; empty for any recent one.
StringRef findRuntime(Operation *op);

/// Why the target or the release of the module around `op` cannot run it, although today's LiteRT
/// may. With `mayBeQuantized`, float32 is no obstacle.
std::optional<std::string> findDeviceObstacle(Operation *op, bool mayBeQuantized = false);

/// The target that users call `name`.
Expected<const Target *> findTargetNamed(StringRef name);

/// Fails if `module` names a target that does not exist.
Error checkTarget(ModuleOp module);

} // namespace skerry
