// What the files that evaluate `tfl` ops share.
#pragma once

#include "dialects/tfl/ops.h"
#include "eval/kernels.h"
#include "kernels/vectors.h"
#include "shapes/window.h"

namespace skerry::eval {

/// No shape rule has seen the operands of these kernels, so they check them, or leave that to the
/// `tf` op that they stand for. They get quantized operands as float32.
struct Builtins : OpFunctions<Computed, const Invocation> {
  /// Kernels that only move elements, and get the stored integers.
  OpFunctions<Computed, const Invocation> moving;

  /// Kernels for float32 alone that are too costly or too inexact to fold.
  OpFunctions<Computed, const Invocation> layers;
};

void addCounterparts(Builtins &table);
void addCustomKernels(Builtins &table);
void addLayerKernels(Builtins &table);
void addRecurrentKernels(Builtins &table);
void addStorageKernels(Builtins &table);

Computed computeBuiltin(const Invocation &call);

/// What stands for an operand that is left out.
inline Tensor makeOmitted() { return Tensor::zeros(DType::F32, {0}); }

/// The range of the op's fused activation. As in LiteRT, one that is not a clamp has no effect.
kernels::Bounds boundsOf(TableOp op);

/// Gives the result of `kernel` the op's fused activation.
Builtins::Function activated(const Builtins::Function &kernel);

/// A transposed convolution with an OHWI `filter` and a result of `shape`.
Computed convolveTransposed(const Window &window, ArrayRef<int64_t> shape, const Tensor &input,
                            const Tensor &filter, const Tensor &bias, kernels::Bounds bounds);

inline Error shapesDoNotFit() { return fail("the shapes of its operands do not fit"); }

} // namespace skerry::eval
