// Shape rules for matrix products, einsum and the fused LSTM.
#include "dialects/tfl/ops.h"
#include "shapes/einsum.h"
#include "shapes/rules.h"

namespace skerry::shapes {

using namespace tf;

static Inferred matmul(TableOp op, Operands &in) {
  Dims left = in.shape(op.getOperand(0)), right = in.shape(op.getOperand(1));
  if (left.size() < 2 || right.size() < 2 ||
      (isa<MatMulOp>(op.getOperation()) && left.size() + right.size() != 4))
    return mismatch();
  Dim leftInner = left.pop_back_val(), rows = left.pop_back_val();
  Dim columns = right.pop_back_val(), rightInner = right.pop_back_val();
  if (op.get<bool>("transpose_a") || op.get<bool>("adj_x"))
    std::swap(rows, leftInner);
  if (op.get<bool>("transpose_b") || op.get<bool>("adj_y"))
    std::swap(columns, rightInner);
  std::optional<Dims> batch = broadcast(left, right);
  if (!batch || leftInner.contradicts(rightInner))
    return mismatch();
  return join({*batch, rows, columns});
}

static Inferred einsum(EinsumOp op, Operands &in) {
  Ints ranks(llvm::map_range(op.getInputs(), [&](Value input) { return in.rank(input); }));
  EinsumEquation equation = SKERRY_TRY(EinsumEquation::parse(op.getEquation(), ranks));
  DenseMap<int64_t, Dim> sizes;
  for (auto [labels, input] : llvm::zip(equation.inputs, op.getInputs())) {
    for (auto [label, dim] : llvm::zip(labels, in.shape(input))) {
      Dim &size = sizes.try_emplace(label, dim).first->second;
      std::optional<Dims> both = label < 0 ? broadcast(size, dim) : unify(ArrayRef(size), dim);
      if (!both)
        return mismatch();
      size = both->front();
    }
  }
  return Dims(llvm::map_range(equation.output, [&](int64_t label) { return sizes[label]; }));
}

/// Each step gives the output state.
static Inferred sequenceLstm(tfl::UnidirectionalSequenceLstmOp op, Operands &in) {
  constexpr unsigned kOutputState = 18;
  const std::optional<Dims> &input = in[op.getOperand(0)].shape,
                            &state = in[op.getOperand(kOutputState)].shape;
  if (!input || input->size() != 3 || !state || state->size() != 2)
    return {};
  return join({ArrayRef(*input).drop_back(), state->back()});
}

void addMatmulRules(Rules &rules) {
  rules.add<MatMulOp, BatchMatMulOp, BatchMatMulV2Op, BatchMatMulV3Op>(matmul);
  rules.verifyOnly.add<tfl::BatchMatmulOp>(matmul);
  rules.add(einsum);
  rules.anyRank.add(sequenceLstm);
}

} // namespace skerry::shapes
