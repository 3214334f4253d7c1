// Decides how each TensorList of a function is stored. Lists that are made from one another, or
// that meet in a loop or a branch, form a family that shares one layout.
#pragma once

#include "dialects/ir.h"

#include "llvm/ADT/MapVector.h"

namespace skerry::prepare {

struct ListLayout {
  /// The size of the axis `number` of `origin`, or without an origin `number` itself.
  struct Size {
    Value origin;
    int64_t number;
  };

  DType dtype = DType::F32;
  bool isRagged = false;   // see `ListBuffer`
  SmallVector<Size> sizes; // that a new buffer has for each element
};

struct ListPlan {
  /// The ops that make a list from no other, in the families that can be lowered.
  llvm::MapVector<Operation *, ListLayout> sources;

  /// Scatters that set every element of their list, in order.
  DenseSet<Operation *> wholeScatters;
};

/// Reports an error and gives nothing if shapes in `function` do not fit.
std::optional<ListPlan> planLists(FuncOp function);

} // namespace skerry::prepare
