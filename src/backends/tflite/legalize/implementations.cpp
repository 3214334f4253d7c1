#include "backends/tflite/legalize/implementations.h"

#include "backends/tflite/legalize/custom_op.h"

namespace skerry::legalize {

void replaceBody(FuncOp function, function_ref<SmallVector<Value>(OpBuilder &)> emit) {
  function.eraseBody();
  OpBuilder builder = OpBuilder::atBlockBegin(function.addEntryBlock());
  func::ReturnOp::create(builder, function.getLoc(), emit(builder));
}

void becomeCustomOp(FuncOp function, StringRef code, ArrayRef<uint8_t> options) {
  replaceBody(function, [&](OpBuilder &builder) -> SmallVector<Value> {
    return createCustomOp(builder, function.getLoc(), function.getResultTypes(),
                          function.getArguments(), code, options)
        ->getResults();
  });
}

void setImplements(FuncOp function, StringRef implemented) {
  function->setAttr(kImplements, StringAttr::get(function.getContext(), implemented));
}

Error checkArity(FuncOp function, unsigned arguments, unsigned results) {
  if (function.getNumArguments() != arguments || function.getNumResults() != results)
    return fail("the op takes {0} tensors and gives {1}", arguments, results);
  return Error::success();
}

} // namespace skerry::legalize
