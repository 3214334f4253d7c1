// Kernels that pick, repeat and join elements of any type. Callers check shapes and axes.
#pragma once

#include "tensor/tensor.h"

namespace skerry::kernels {

/// Along each axis, `shape[axis]` elements from `begin[axis]`, `steps[axis]` apart (default 1).
Tensor slice(const Tensor &input, ArrayRef<int64_t> begin, ArrayRef<int64_t> shape,
             ArrayRef<int64_t> steps = {});

Tensor broadcastTo(const Tensor &input, ArrayRef<int64_t> shape);
Tensor tile(const Tensor &input, ArrayRef<int64_t> multiples);
Tensor reverse(const Tensor &input, ArrayRef<int64_t> axes);
Tensor concatenate(ArrayRef<Tensor> parts, int64_t axis);

/// A tensor of `shape` that holds `input` at `corner`, and the scalar `filler` elsewhere.
Tensor pad(const Tensor &input, ArrayRef<int64_t> corner, ArrayRef<int64_t> shape,
           const Tensor &filler);

/// The slices of `input` at `indices` of `axis`; nothing if an index is out of range.
std::optional<Tensor> gather(const Tensor &input, int64_t axis, ArrayRef<int64_t> indices);

/// Elements of `ifTrue` or `ifFalse` by `condition`. All three have one shape.
Tensor select(const Tensor &condition, const Tensor &ifTrue, const Tensor &ifFalse);

/// The matrix `target` with its row `rows[i]` replaced by row `i` of `updates`, unless that is
/// negative.
Tensor replaceRows(const Tensor &target, ArrayRef<int64_t> rows, const Tensor &updates);

/// `target` with `part` in place of the box at `corner`.
Tensor replaceBox(const Tensor &target, ArrayRef<int64_t> corner, const Tensor &part);

/// The row-major positions in an array of `shape` that the rows of `indices` name; nothing if one
/// is outside it.
std::optional<Ints> flattenIndices(const Tensor &indices, ArrayRef<int64_t> shape);

} // namespace skerry::kernels
