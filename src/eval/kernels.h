// What the files that bind ops to kernels share.
#pragma once

#include "dialects/table/op_functions.h"
#include "dialects/tf/ops.h"
#include "eval/evaluate.h"
#include "kernels/cast.h"
#include "shapes/infer.h"

namespace skerry::eval {

/// One evaluation of an op. The op's shape rule has accepted the operands, so kernels check
/// nothing.
struct Call {
  const Tensor &operator[](Value operand) const {
    return operands[llvm::find(op->getOperands(), operand) - op->operand_begin()];
  }
  Ints ints(Value operand) const { return kernels::toInts((*this)[operand]); }

  /// The one element of `operand`, as an axis of a tensor of `rank`.
  int64_t axis(Value operand, int64_t rank) const { return fromFront(ints(operand).front(), rank); }

  /// Of the first result.
  ArrayRef<int64_t> shape() const { return resultShapes.front(); }
  DType dtype() const { return dtypeOf(op->getResult(0)); }

  Operation *op;
  ArrayRef<Tensor> operands;
  const OperandFacts &facts;
  ArrayRef<Shape> resultShapes;
};

/// A kernel's results. None means that it does not cover these operands.
struct Computed {
  Computed() = default;
  Computed(Tensor tensor) : tensors{std::move(tensor)} {}
  Computed(Tensors tensors) : tensors(std::move(tensors)) {}
  Computed(std::optional<Tensor> tensor) {
    if (tensor)
      tensors.push_back(std::move(*tensor));
  }

  Tensors tensors;
};

using Kernels = OpFunctions<Computed, const Call>;

void addElementwiseKernels(Kernels &table);
void addJoiningKernels(Kernels &table);
void addMatmulKernels(Kernels &table);
void addReductionKernels(Kernels &table);
void addShapeKernels(Kernels &table);
void addSlicingKernels(Kernels &table);

} // namespace skerry::eval
