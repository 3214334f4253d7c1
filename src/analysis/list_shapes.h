// What is known about a TensorList: how long it is, and the shape that its elements share.
#pragma once

#include "shapes/infer.h"

namespace skerry {

struct ListFacts {
  Dim length;
  std::optional<Dims> element; // a size in which elements may differ is unknown
  bool isBlank = false;        // no element is set, so `element` is only what was declared

  /// What holds for a list that is one of the two.
  static ListFacts join(const ListFacts &left, const ListFacts &right);
};

/// What holds for a shape that is one of the two.
std::optional<Dims> joinShapes(const std::optional<Dims> &left, const std::optional<Dims> &right);

/// Whether `indices`, of which `facts` are known, counts 0, 1, ... through exactly all of `list`.
bool coversList(Value indices, const Facts &facts, const ListFacts &list);

/// Whether `op` concatenates a list and is told the first size of the elements that were never set,
/// as in the gradient of a split. Those sizes may differ from that of the other elements.
bool givesLeadingSizes(Operation *op);

/// The facts about the results of a TensorList op; empty for any other op.
SmallVector<Facts, 1> inferListOp(Operation *op, const OperandFacts &operands);

} // namespace skerry
