// What the passes that make ops of the serving runtimes share.
#pragma once

#include "backends/tfrt/passes.h"
#include "dialects/serving/ops.h"

namespace skerry::tfrt {

/// On a module or a function: the least cost for which a stream of its own pays.
constexpr StringRef kCostThreshold = "tfrt.cost_threshold";

/// The runtimes call this function first, to make the kernels.
constexpr StringRef kKernelInit = "_tfrt_fallback_init";

template <typename Base>
struct ServingPass : Base {
  using Base::Base;

  void getDependentDialects(DialectRegistry &registry) const override {
    registry.insert<tf::TfDialect, func::FuncDialect>();
    serving::registerDialects(registry);
  }
};

/// An op of those dialects from its parts, which its own builders want in another order each.
template <typename Op>
Op make(OpBuilder &builder, Location location, TypeRange results, ValueRange operands,
        ArrayRef<NamedAttribute> attrs = {}) {
  return cast<Op>(
      builder.create(OperationState(location, Op::getOperationName(), operands, results, attrs)));
}

/// A new private function with an empty block, which is not yet in a module.
FuncOp createFunction(Location location, const Twine &name, TypeRange inputs, TypeRange results);

/// The name under which TensorFlow knows the function `symbol`, which is then kept public.
std::string keepForKernel(StringRef symbol, SymbolTable &symbols);

/// `tensor` as a serialized TensorProto.
std::string serializeTensor(const Tensor &tensor, MLIRContext *context);

/// Fails at what neither runtime has: regions, several blocks, or TF1's references as ports.
LogicalResult checkLowerable(FuncOp function);

} // namespace skerry::tfrt
