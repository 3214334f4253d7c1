#pragma once

#include "dialects/ir.h"

namespace skerry::lower {

/// Nodes of one type that could not be lowered, for one reason.
struct Obstacle {
  std::string opType;
  std::string reason; // empty if skerry has no lowering for the type
  std::string place;  // of the first of them
  bool isCustom = false;
  StringRef node; // the qualified name of the first
  size_t count = 0;
};

/// Which ops may stay although they are not builtin.
struct Allowances {
  bool flex = false;   // TensorFlow's own, for a runtime that has TensorFlow linked in
  bool custom = false; // those that are not TensorFlow's
};

/// What keeps a lowered module from being a .tflite, in the order of first appearance.
std::vector<Obstacle> findObstacles(ModuleOp module, Allowances allowed);

/// Lists `obstacles`, and says how to get around them.
Error refuse(ArrayRef<Obstacle> obstacles);

} // namespace skerry::lower
