// Runs an op that no kernel takes, as a function of its decomposition.
#include "decompose/decompositions.h"
#include "dialects/diagnostics.h"
#include "eval/machine.h"
#include "rewrite/fold.h"

namespace skerry::eval {

/// Decompositions need axes and sizes to be constants, so any operand that small becomes one.
static bool becomesConstant(Value operand, const Tensor &tensor) {
  if (sizeOf(tensor.dtype()) == 0)
    return false;
  return isConstant(operand) ||
         (tensor.dtype() != DType::String &&
          tensor.count() <= (kFloats.contains(tensor.dtype()) ? 2 : 2 * kMaxRank));
}

static Error decomposeToCore(FuncOp function) {
  return captureDiagnostics(function.getContext(), [&] {
    if (failed(foldFunction(function)))
      return failure();
    return decompose::getRulesToCore().applyTo(function);
  });
}

bool Expansion::fits(Operation *op, ArrayRef<Tensor> operands) const {
  return llvm::all_of(llvm::zip(op->getOperands(), operands, samples), [](auto each) {
    auto [value, now, before] = each;
    return now.shape() == before.shape() &&
           (isConstant(value) || !becomesConstant(value, now) || now.bytes() == before.bytes());
  });
}

Expected<std::unique_ptr<Expansion>> Expansion::create(Operation *op, ArrayRef<Tensor> operands) {
  MLIRContext *context = op->getContext();
  Location location = op->getLoc();
  SmallVector<Type> types;
  for (auto [value, tensor] : llvm::zip(op->getOperands(), operands))
    types.push_back(
        sizeOf(tensor.dtype())
            ? RankedTensorType::get(tensor.shape(), toElementType(context, dtypeOf(value)))
            : value.getType());
  OwningOpRef<ModuleOp> module = ModuleOp::create(location);
  auto builder = OpBuilder::atBlockBegin(module->getBody());
  auto function = FuncOp::create(builder, location, "expansion",
                                 builder.getFunctionType(types, op->getResultTypes()));
  builder.setInsertionPointToStart(function.addEntryBlock());

  Tensors samples;
  SmallVector<Value> arguments(function.getArguments());
  for (auto [value, tensor, argument] : llvm::zip(op->getOperands(), operands, arguments)) {
    bool isKept = becomesConstant(value, tensor);
    samples.push_back(isKept ? tensor : Tensor::zeros(DType::Bool, tensor.shape()));
    if (isKept) {
      Type type = argument.getType();
      argument = tf::createConstant(builder, location, toAttribute(context, tensor));
      argument.setType(type); // which for `qint8` and its like is not the attribute's
    }
  }
  Operation *copy = builder.clone(*op);
  copy->setOperands(arguments);
  func::ReturnOp::create(builder, location, copy->getResults());
  SKERRY_TRY(decomposeToCore(function));
  return std::make_unique<Expansion>(std::move(samples), std::move(module),
                                     Program(function, /*isExpansion=*/true));
}

} // namespace skerry::eval
