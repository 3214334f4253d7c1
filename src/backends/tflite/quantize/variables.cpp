// Stores variables in the quantized type that they are read or assigned in.
#include "backends/tflite/quantize/constants.h"
#include "backends/tflite/quantize/passes.h"
#include "dialects/tf_type/types.h"

#include "llvm/ADT/MapVector.h"

namespace skerry::quantize {

#define GEN_PASS_DEF_QUANTIZEVARIABLES
#include "backends/tflite/quantize/passes.h.inc"

namespace {

using namespace tfl;

/// The handles with one name, in all functions.
using Variable = SmallVector<VarHandleOp, 2>;

/// The type that a read is quantized to, or else the one that an assigned value had.
TensorType findContentsType(const Variable &variable) {
  Value read, assigned;
  for (VarHandleOp handle : variable)
    for (Operation *user : handle->getUsers()) {
      if (isa<ReadVariableOp>(user) && isFloat32(user->getResult(0))) {
        if (QuantizeOp quantize = findSoleQuantize(user->getResult(0)); quantize && !read)
          read = quantize.getResult();
      } else if (isa<AssignVariableOp>(user) && isFloat32(user->getOperand(1))) {
        assigned = assigned ? assigned : findQuantizedSource(user->getOperand(1));
      } else {
        return nullptr;
      }
    }
  Value model = read ? read : assigned;
  return model ? cast<TensorType>(model.getType()) : nullptr;
}

void quantizeAccess(Operation *access, QuantizedType type) {
  OpBuilder builder(access);
  if (isa<AssignVariableOp>(access)) {
    Value source = findQuantizedSource(access->getOperand(1));
    Value value = source ? source : access->getOperand(1);
    access->setOperand(1, quantizedTypeOf(value) == type ? value
                                                         : createQuantize(builder, value, type));
    return;
  }
  Value value = access->getResult(0);
  value.setType(cast<TensorType>(value.getType()).clone(type));
  builder.setInsertionPointAfter(access);
  Value floats = createDequantize(builder, value);
  value.replaceAllUsesExcept(floats, floats.getDefiningOp());
}

struct QuantizeVariables : impl::QuantizeVariablesBase<QuantizeVariables> {
  using Base::Base;

  void runOnOperation() override {
    llvm::MapVector<std::pair<StringRef, StringRef>, Variable> variables;
    getOperation().walk(
        [&](VarHandleOp op) { variables[{op.getContainer(), op.getSharedName()}].push_back(op); });
    for (const Variable &variable : llvm::make_second_range(variables)) {
      TensorType contents = findContentsType(variable);
      if (!contents)
        continue;
      for (VarHandleOp handle : variable) {
        handle.getResult().setType(
            UnrankedTensorType::get(makeResourceType(contents).getElementType()));
        for (StringRef name : {"container", "shared_name"})
          handle->setAttr(name, handle.get<Attribute>(name));
        for (Operation *access : handle->getUsers())
          quantizeAccess(access, cast<QuantizedType>(contents.getElementType()));
      }
    }
    getOperation().walk([](DequantizeOp op) {
      if (op->use_empty())
        op->erase();
    });
  }
};

} // namespace

} // namespace skerry::quantize
