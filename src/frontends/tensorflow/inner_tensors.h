// The names by which --input and --output reach the tensors of a signature whose calls are inlined:
// "node", "node:1", and "node@function:1" if several functions have a node of that name.
#pragma once

#include "dialects/ir.h"

namespace skerry {

/// Whether `module`, as it was imported, has a node that the tensor `name` may belong to.
bool hasNodeFor(ModuleOp module, StringRef name);

/// The tensors that a function computes outside its branches and loops.
class InnerTensors {
public:
  explicit InnerTensors(FuncOp function);

  /// Null if `name` stands for no tensor that can be a port, or for several.
  Value find(StringRef name) const;

  /// Nothing if `find` cannot give `value`.
  std::optional<std::string> nameOf(Value value) const;

private:
  DenseMap<StringRef, Operation *> nodes; // null for a name that several have
};

} // namespace skerry
