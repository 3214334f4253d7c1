// Reference kernels for matrix products and einsum.
#include "kernels/matmul.h"

#include "kernels/elementwise.h"
#include "kernels/reduction.h"
#include "kernels/strided.h"
#include "kernels/weights.h"
#include "reference/fold_budget.h"
#include "shapes/einsum.h"

namespace skerry::reference {

using namespace tf;

static Computed matmul(TableOp op, const Call &call) {
  Tensor left = call.operands[0], right = call.operands[1];
  if (!kernels::isCastable(left.dtype()) || !kernels::isCastable(right.dtype()) ||
      !kernels::isCastable(call.dtype()))
    return {};
  if (op.get<bool>("transpose_a") || op.get<bool>("adj_x")) {
    Ints order = axesBetween(0, left.rank());
    std::swap(order.end()[-1], order.end()[-2]);
    left = kernels::transpose(left, order);
  }
  if (call.isFolding && !isQuickToFold(call, static_cast<double>(left.shape().back())))
    return {};
  bool isRightTransposed = op.get<bool>("transpose_b") || op.get<bool>("adj_y");
  if (call.dtype() == DType::F64 || !kFloats.contains(call.dtype()))
    return kernels::matmulExactly(kernels::cast(left, call.dtype()), right, isRightTransposed);
  return kernels::cast(kernels::matmul(kernels::cast(left, DType::F32),
                                       kernels::cast(right, DType::F32), isRightTransposed),
                       call.dtype());
}

/// By the definition, which forms every product at once. A larger one is left to its lowering.
static Computed einsum(EinsumOp op, const Call &call) {
  constexpr int64_t kMostProducts = 1 << 20;
  Ints ranks(llvm::map_range(call.operands, std::mem_fn(&Tensor::rank)));
  EinsumEquation equation = SKERRY_TRY(EinsumEquation::parse(op.getEquation(), ranks));
  Ints labels = equation.output;
  Shape sizes(call.shape());
  for (auto [own, input] : llvm::zip(equation.inputs, call.operands)) {
    for (auto [label, size] : llvm::zip(own, input.shape())) {
      if (!llvm::is_contained(labels, label)) {
        labels.push_back(label);
        sizes.push_back(size);
      } else if (int64_t &known = sizes[llvm::find(labels, label) - labels.begin()]; known == 1) {
        known = size;
      }
    }
  }
  if (checkedElementCount(sizes).value_or(kMaxElements) > kMostProducts ||
      !kernels::isCastable(call.dtype()) ||
      DenseSet<int64_t>(llvm::from_range, labels).size() != labels.size())
    return {};

  std::optional<Tensor> products;
  for (auto [own, input] : llvm::zip(equation.inputs, call.operands)) {
    kernels::Layout layout{0, Ints(labels.size(), 0)};
    for (auto [label, size, stride] : llvm::zip(own, input.shape(), stridesOf(input.shape())))
      layout.strides[llvm::find(labels, label) - labels.begin()] += size == 1 ? 0 : stride;
    Tensor spread = kernels::readBox(input, sizes, layout);
    products = products ? kernels::apply(kernels::Binary::Mul, *products, spread) : spread;
  }
  Ints summed = axesBetween(std::ssize(equation.output), std::ssize(labels));
  return products ? kernels::reduce(kernels::Reduction::Sum, *products, summed) : products;
}

void addMatmulKernels(Kernels &table) {
  table.add<MatMulOp, BatchMatMulOp, BatchMatMulV2Op, BatchMatMulV3Op>(matmul);
  table.add(einsum);
}

} // namespace skerry::reference
