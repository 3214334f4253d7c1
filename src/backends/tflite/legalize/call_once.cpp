// Makes each signature run the model's initializers first, through CALL_ONCE.
#include "backends/tflite/legalize/passes.h"
#include "dialects/tf_saved_model/ops.h"

namespace skerry::legalize {

#define GEN_PASS_DEF_INSERTCALLONCE
#include "backends/tflite/legalize/passes.h.inc"

namespace {

struct InsertCallOnce : impl::InsertCallOnceBase<InsertCallOnce> {
  using Base::Base;

  void runOnOperation() override {
    using namespace tf_saved_model;
    auto functions = getOperation().getOps<FuncOp>();
    SmallVector<FuncOp> initializers(llvm::make_filter_range(functions, isInitializer));
    for (FuncOp signature : functions) {
      if (!isExported(signature) || isInitializer(signature) || signature.isExternal() ||
          !signature.getOps<tfl::CallOnceOp>().empty())
        continue;
      OpBuilder builder = OpBuilder::atBlockBegin(&signature.front());
      for (FuncOp initializer : initializers)
        tf::create<tfl::CallOnceOp>(builder, signature.getLoc(), {}, {},
                                    {{"session_init_function", initializer.getSymNameAttr()}});
    }
  }
};

} // namespace
} // namespace skerry::legalize
