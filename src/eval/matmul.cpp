#include "kernels/matmul.h"

#include "eval/kernels.h"
#include "kernels/weights.h"

namespace skerry::eval {

static Computed matmul(tf::MatMulOp op, const Call &call) {
  if (call.dtype() != DType::F32)
    return {};
  auto oriented = [&](Value operand, bool isTransposed) {
    return isTransposed ? kernels::transpose(call[operand], {1, 0}) : call[operand];
  };
  return kernels::matmul(oriented(op.getA(), op.getTransposeA()),
                         oriented(op.getB(), op.getTransposeB()));
}

void addMatmulKernels(Kernels &table) { table.add(matmul); }

} // namespace skerry::eval
