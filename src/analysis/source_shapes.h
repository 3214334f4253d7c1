// Shapes inferred backwards: from the users of a value of unknown rank to where it comes from.
#pragma once

#include "dialects/ir.h"

namespace skerry {

struct SourceShape {
  Value value; // an argument, or the result of an op that has no shape rule
  Shape shape;
  bool isAssumed; // the function would also run on other shapes
};

/// The shapes that the ops of `function` tell for its values of unknown rank. They hold in every
/// run that succeeds, unless they are assumed, which only those of arguments can be.
SmallVector<SourceShape> inferSourceShapes(FuncOp function);

} // namespace skerry
