// Represents a TensorList as plain tensors, and emits the ops that read and update it.
#pragma once

#include "rewrite/emitter.h"

namespace skerry::prepare {

/// A TensorList as two tensors.
///
/// `buffer` has the elements along its first axis. If they cannot be proved to share a shape that
/// is known when the list is made, the list is ragged: the buffer grows to hold the largest, and
/// row `i` of `extents` has the shape of element `i`, or -1s while it is unset. Otherwise `extents`
/// is dead.
struct ListBuffer {
  /// A list of `length` unset elements, for which the buffer starts with `sizes`.
  static ListBuffer create(Value length, ArrayRef<Value> sizes, DType dtype, bool isRagged,
                           Emitter &e);

  /// A list of the rows of `tensor`.
  static ListBuffer of(Value tensor, bool isRagged, Emitter &e);

  /// A ragged list of the stretches of `tensor` that have `lengths` rows.
  static ListBuffer split(Value tensor, Value lengths, Emitter &e);

  int64_t elementRank() const { return rankOf(buffer) - 1; }

  /// An unset element has the sizes of `unsetShape`, which may be null or hold -1s, and otherwise
  /// those of the others.
  Value get(Value index, Value unsetShape, Emitter &e) const;
  /// The list of the elements at `indices`.
  ListBuffer gather(Value indices, Emitter &e) const;
  /// The elements as one tensor. They must have one shape, of which `known` may give sizes.
  Value stack(ArrayRef<int64_t> known, Emitter &e) const;
  ListBuffer set(Value index, Value element, Emitter &e) const;

  /// Sets the elements at `indices` to the rows of `rows`.
  ListBuffer scatter(Value indices, Value rows, Emitter &e) const;

  /// The sums of the elements of two lists of one length, where an unset one is zero.
  ListBuffer add(const ListBuffer &other, Emitter &e) const;

  /// The list with unset elements added until it has `length`, unless it is longer.
  ListBuffer grow(Value length, Emitter &e) const;

  /// The first `length` elements.
  ListBuffer truncate(Value length, Emitter &e) const;

  /// The ragged list with its unset elements as long on their first axis as `sizes` says.
  ListBuffer withLeadingSizes(Value sizes, Emitter &e) const;

  /// The elements joined along their first axis, and the size that each has there.
  std::pair<Value, Value> concatenate(ArrayRef<int64_t> known, Emitter &e) const;

  /// The list with room for elements of `sizes`.
  ListBuffer makeRoom(ArrayRef<Value> sizes, Emitter &e) const;

  Value buffer, extents;
  bool isRagged = false;
};

} // namespace skerry::prepare
