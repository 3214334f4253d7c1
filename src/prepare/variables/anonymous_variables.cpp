// Gives anonymous variables distinct names, or a runtime that knows variables only by name would
// take them all for one. Each is assigned before it is read, so it may outlive its call.
#include "dialects/tf/variables.h"
#include "prepare/passes.h"

namespace skerry::prepare {

#define GEN_PASS_DEF_NAMEANONYMOUSVARIABLES
#include "prepare/passes.h.inc"

namespace {

struct NameAnonymousVariables : impl::NameAnonymousVariablesBase<NameAnonymousVariables> {
  using Base::Base;

  void runOnOperation() override {
    SmallVector<tf::VarHandleOp> handles;
    getOperation().walk([&](tf::VarHandleOp handle) {
      if (tf::isAnonymous(handle))
        handles.push_back(handle);
    });
    for (auto [number, handle] : llvm::enumerate(handles)) {
      handle->setAttr("shared_name",
                      StringAttr::get(&getContext(), handle.getSharedName() + "_" + Twine(number)));
      for (Operation *user : llvm::make_early_inc_range(handle->getUsers()))
        if (isa<tf::DestroyResourceOp>(user))
          user->erase();
    }
  }
};

} // namespace

} // namespace skerry::prepare
