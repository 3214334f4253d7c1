// The reads and writes of variables, and their replacement by values.
#pragma once

#include "dialects/ir.h"

#include "llvm/ADT/MapVector.h"

namespace skerry::xla {

/// What a block does with one variable.
struct VariableUse {
  bool isRead = false; // before it is written
  bool isWritten = false;
  bool isOpaque = false; // something other than a plain read or write of the block uses it
  Type type;             // of its value; null if there is neither a read nor a write

  bool isPlain() const { return type && !isOpaque; }

  /// Adds what another block does.
  void add(const VariableUse &other);
};

/// By handle, in the order of first use. The terminator does not count.
using VariableUses = llvm::MapVector<Value, VariableUse>;
VariableUses findAccesses(Block &block);

/// Replaces the reads and writes in `block` of the handles in `values`, which maps each to its
/// variable's value: at the start of the block before the call, and at its end afterwards.
void threadValues(Block &block, DenseMap<Value, Value> &values);

Value createRead(OpBuilder &builder, Location location, Value handle, Type type);
void createWrite(OpBuilder &builder, Location location, Value handle, Value value);

} // namespace skerry::xla
