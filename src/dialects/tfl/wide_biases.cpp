#include "dialects/tfl/wide_biases.h"

#include "dialects/tfl/ops.h"

#include "mlir/Dialect/Quant/IR/QuantTypes.h"

namespace skerry::tfl {

static Type withStorage(Type element, unsigned bits) {
  Type storage = IntegerType::get(element.getContext(), bits);
  int64_t low = llvm::minIntN(bits), high = llvm::maxIntN(bits);
  if (auto type = dyn_cast<quant::UniformQuantizedType>(element))
    return quant::UniformQuantizedType::get(type.getFlags(), storage, type.getExpressedType(),
                                            type.getScale(), type.getZeroPoint(), low, high);
  if (auto type = dyn_cast<quant::UniformQuantizedPerAxisType>(element))
    return quant::UniformQuantizedPerAxisType::get(
        type.getFlags(), storage, type.getExpressedType(), type.getScales(), type.getZeroPoints(),
        type.getQuantizedDimension(), low, high);
  return element;
}

static void setStorage(ModuleOp module, unsigned bits) {
  module.walk([&](PseudoQconstOp op) {
    auto value = op->getAttrOfType<ElementsAttr>("value");
    auto type = dyn_cast<TensorType>(op.getResult().getType());
    if (!type || !value || !value.getElementType().isInteger(64))
      return;
    type = type.clone(withStorage(type.getElementType(), bits));
    op->getResult(0).setType(type);
    op->setAttr("qtype", TypeAttr::get(type));
  });
}

void narrowBiasTypes(ModuleOp module) { setStorage(module, 32); }
void widenBiasTypes(ModuleOp module) { setStorage(module, 64); }

} // namespace skerry::tfl
