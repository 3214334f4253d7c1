#include "backends/tflite/quantize/ports.h"

#include "backends/tflite/quantize/constants.h"
#include "backends/tflite/quantize/passes.h"
#include "dialects/tf_saved_model/ops.h"

namespace skerry::quantize {

#define GEN_PASS_DEF_MODIFYIONODES
#include "backends/tflite/quantize/passes.h.inc"

using namespace tfl;

void quantizePorts(FuncOp function, PortType inputType, PortType outputType,
                   bool skipsSharedOutputs) {
  if (!function.getBody().hasOneBlock())
    return;
  for (Value input : function.getArguments()) {
    QuantizeOp user = isFloat32(input) ? findSoleQuantize(input) : QuantizeOp();
    QuantizedType type = user ? inputType(quantizedTypeOf(user.getResult())) : nullptr;
    if (!type)
      continue;
    input.setType(cast<TensorType>(input.getType()).clone(type));
    if (type == quantizedTypeOf(user.getResult()))
      user.getResult().replaceAllUsesWith(input);
  }
  Operation *terminator = function.front().getTerminator();
  OpBuilder builder(terminator);
  for (OpOperand &output : terminator->getOpOperands()) {
    Value inside = findQuantizedSource(output.get());
    bool isOnlyReturned = llvm::all_of(output.get().getUsers(), llvm::IsaPred<func::ReturnOp>);
    if (QuantizedType type = inside && (isOnlyReturned || !skipsSharedOutputs)
                                 ? outputType(quantizedTypeOf(inside))
                                 : nullptr)
      output.set(type == quantizedTypeOf(inside) ? inside : createQuantize(builder, inside, type));
  }
  eraseUnusedConversions(function);
  function.setType(
      builder.getFunctionType(function.front().getArgumentTypes(), terminator->getOperandTypes()));
}

namespace {

struct ModifyIoNodes : impl::ModifyIoNodesBase<ModifyIoNodes> {
  using Base::Base;

  void runOnOperation() override {
    FuncOp function = getOperation();
    if (types.size() != 2 || !llvm::all_of(types, [](StringRef name) {
          return llvm::is_contained<StringRef>({"float32", "int8", "uint8", "int16"}, name);
        })) {
      function.emitError(
          "it takes an input type and an output type\nGive two of float32, int8, uint8 and int16.");
      return signalPassFailure();
    }
    if (function.getName() == "main" || function->hasAttr(tf_saved_model::kEntryFunction) ||
        tf_saved_model::isExported(function))
      quantizePorts(function, named(types[0]), named(types[1]), /*skipsSharedOutputs=*/false);
  }

  static std::function<QuantizedType(QuantizedType)> named(StringRef name) {
    return [=](QuantizedType inside) -> QuantizedType {
      bool fits =
          name != "float32" && inside.getStorageTypeIntegralWidth() == (name == "int16" ? 16 : 8);
      return fits ? withSign(inside, name != "uint8") : nullptr;
    };
  }
};

} // namespace

} // namespace skerry::quantize
