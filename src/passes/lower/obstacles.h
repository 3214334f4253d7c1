#pragma once

#include "dialects/ir.h"

namespace skerry::lower {

/// Nodes of one type that could not be lowered, for one reason.
struct Obstacle {
  std::string opType;
  std::string reason; // empty if skerry has no lowering for the type
  std::string place;  // of the first of them
  size_t count = 0;
};

/// What keeps a lowered module from being a .tflite, in the order of first appearance.
std::vector<Obstacle> findObstacles(ModuleOp module);

/// Lists `obstacles`, and says how to get around them.
Error refuse(ArrayRef<Obstacle> obstacles);

} // namespace skerry::lower
