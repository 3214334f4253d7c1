// The base of the passes that replace collections by buffers. XLA has no stacks, TensorArrays or
// TensorLists, and needs the size of every tensor.
#pragma once

#include "analysis/handle_flow.h"
#include "compat/collections/buffer_builder.h"

#include "llvm/ADT/MapVector.h"

#include <deque>

namespace skerry::compat {

/// How a family of collections is stored.
struct Layout {
  RankedTensorType buffer;
  Type type;                    // of the value that takes the place of a handle
  SmallVector<Type> companions; // of the values that go wherever that one goes
  bool hasFixedLength = false;
  bool accumulates = false;
  SmallVector<StringRef> gradients; // the name of each companion of a TensorArray

  bool operator==(const Layout &) const = default;
};

/// Replaces one kind of collection by buffers, through calls, branches and loops. A subclass says
/// how each is stored, and rewrites the ops on it.
class Decomposer {
public:
  /// A public function that is called with a collection is copied, with `suffix` after its name.
  LogicalResult run(ModuleOp module, StringRef suffix);

protected:
  ~Decomposer() = default;

  /// Whether the first result of `op` is a new collection.
  virtual bool isSource(Operation *op) const = 0;

  /// Calls `assign` for the `family` of values that come from `source`.
  virtual LogicalResult plan(Operation *source, ArrayRef<Value> family, const HandleFlow &flow) = 0;

  /// The replacements for the results of a source, or of an op that consumes a collection. Those
  /// that are collections must be given to `define`.
  virtual FailureOr<SmallVector<Value>> rewrite(Operation *op, BufferBuilder &b) = 0;

  /// Called before `user` passes `collection` on, for companions that are made on demand.
  virtual void completeCompanions(Value collection, Operation *user) {}

  /// `value`, as the result of a function that promises `type`.
  virtual Value returnAs(Type type, Value value, OpBuilder &builder) { return value; }

  /// A buffer for `length` elements that have all the types `elements`, or an error at `source`.
  static FailureOr<RankedTensorType>
  findBufferType(Operation *source, std::optional<int64_t> length, ArrayRef<Type> elements);

  LogicalResult assign(ArrayRef<Value> family, const Layout &layout);
  const Layout &layoutOf(Value collection) const { return *layouts.at(collection); }

  /// Makes `replacement` a collection that is stored like `model`. Returns `replacement`.
  Value define(Value replacement, Value model, ValueRange itsCompanions);

  DenseMap<Value, SmallVector<Value, 1>> companions;

private:
  SmallVector<Operation *> findSources(ModuleOp module) const;
  LogicalResult prepare(ModuleOp module, StringRef suffix);
  LogicalResult checkFamilies(const HandleFlow &flow) const;
  void bindCompanions(ValueRange values, size_t companionCount);
  LogicalResult visit(Block &block);
  LogicalResult passOn(Operation *op);
  LogicalResult replace(Operation *op);

  std::deque<Layout> allLayouts;
  llvm::MapVector<Value, const Layout *> planned;
  DenseMap<Value, const Layout *> layouts;
  DenseSet<OpOperand *> pendingUses; // a buffer may also be used as the plain tensor that it is
};

} // namespace skerry::compat
