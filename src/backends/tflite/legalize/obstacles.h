// The ops that keep a lowered module from being a .tflite.
#pragma once

#include "dialects/ir.h"

namespace skerry::legalize {

/// Nodes of one type that could not be converted, for one reason.
struct Obstacle {
  enum class Kind : uint8_t {
    Unsupported, // one of TensorFlow's ops
    Custom,      // any other op
    UnknownRank,
    Failure, // a pass stopped at it
  };

  Kind kind;
  std::string opType;
  std::string reason; // empty if skerry has no lowering for the type
  SmallVector<Location, 1> nodes;
  std::string advice; // that came with a failure
};

/// Which ops may stay although they are not builtin.
struct Allowances {
  bool flex = false;   // TensorFlow's own, for a runtime that has TensorFlow linked in
  bool custom = false; // those that are not TensorFlow's
};

/// In the order of first appearance, with lists last. Leaves out the ops that `isKnown` to be in
/// the way, and those that only lack a rank because of another obstacle.
std::vector<Obstacle> findObstacles(ModuleOp module, Allowances allowed,
                                    function_ref<bool(Operation *)> isKnown = nullptr);

} // namespace skerry::legalize
