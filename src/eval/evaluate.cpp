#include "eval/kernels.h"

#include "mlir/Interfaces/FoldInterfaces.h"

namespace skerry {
namespace {

/// Results may be this much larger than the operands, which a cast from int8 to float32 is.
constexpr size_t kMostGrowthFactor = 4;
constexpr size_t kMostGrowthBytes = size_t{256} << 10;

/// A few bytes of a file can describe a far larger constant than fits into memory.
constexpr size_t kMostOperandBytes = size_t{2} << 30;

const eval::Kernels &allKernels() {
  static const eval::Kernels all = [] {
    eval::Kernels table;
    eval::addElementwiseKernels(table);
    eval::addJoiningKernels(table);
    eval::addMatmulKernels(table);
    eval::addReductionKernels(table);
    eval::addShapeKernels(table);
    eval::addSlicingKernels(table);
    return table;
  }();
  return all;
}

std::optional<SmallVector<Shape, 1>> findResultShapes(Operation *op, const OperandFacts &operands) {
  std::optional<ResultShapes> inferred = llvm::expectedToOptional(inferShapes(op, operands));
  if (!inferred)
    return std::nullopt;
  SmallVector<Shape, 1> shapes;
  for (const std::optional<Dims> &dims : *inferred) {
    if (!dims || !isStatic(shapes.emplace_back(toShape(*dims))))
      return std::nullopt;
  }
  return shapes;
}

bool isWithinBudget(const eval::Call &call) {
  size_t operandBytes = 0, resultBytes = 0;
  for (const Tensor &operand : call.operands)
    operandBytes += std::min(operand.byteSize(), kMostOperandBytes + 1);
  for (auto [result, shape] : llvm::zip(call.op->getResults(), call.resultShapes))
    resultBytes += elementCount(shape) * sizeOf(dtypeOf(result));
  return operandBytes <= kMostOperandBytes &&
         resultBytes <= kMostGrowthFactor * operandBytes + kMostGrowthBytes;
}

struct Folder final : DialectFoldInterface {
  using DialectFoldInterface::DialectFoldInterface;

  LogicalResult fold(Operation *op, ArrayRef<Attribute> attrs,
                     SmallVectorImpl<OpFoldResult> &results) const override {
    if (llvm::is_contained(attrs, Attribute()))
      return failure();
    Tensors operands;
    for (auto [attr, operand] : llvm::zip(attrs, op->getOperands())) {
      std::optional<Tensor> tensor = toTensor(attr);
      if (!tensor || tensor->dtype() != dtypeOf(operand))
        return failure();
      operands.push_back(*tensor);
    }
    std::optional<Tensors> tensors = skerry::fold(op, operands);
    if (!tensors)
      return failure();
    for (const Tensor &tensor : *tensors)
      results.push_back(toAttribute(op->getContext(), tensor));
    return success();
  }
};

} // namespace

std::optional<Tensors> fold(Operation *op, ArrayRef<Tensor> operands) {
  auto kernel = allKernels().find(op);
  if (kernel.empty())
    return std::nullopt;
  SmallVector<Facts, 3> facts(llvm::map_range(operands, Facts::of));
  SmallVector<const Facts *, 3> pointers(llvm::make_pointer_range(facts));
  OperandFacts known(op, pointers);
  std::optional<SmallVector<Shape, 1>> shapes = findResultShapes(op, known);
  if (!shapes)
    return std::nullopt;
  eval::Call call{op, operands, known, *shapes};
  if (!isWithinBudget(call))
    return std::nullopt;
  Tensors results = kernel.front()(TableOp(op), call).tensors;
  return results.empty() ? std::nullopt : std::optional(std::move(results));
}

void registerFolding(DialectRegistry &registry) {
  registry.addExtension(
      +[](MLIRContext *, tf::TfDialect *dialect) { dialect->addInterfaces<Folder>(); });
}

} // namespace skerry
