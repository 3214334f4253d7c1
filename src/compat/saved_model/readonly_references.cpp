// Turns the TF1 variables that are only read into resources, and refuses all others.
#include "compat/saved_model/passes.h"
#include "prepare/variables/references_to_resources.h"

namespace skerry::compat {

#define GEN_PASS_DEF_READONLYREFERENCESTORESOURCES
#include "compat/saved_model/passes.h.inc"

namespace {

using namespace tf;

/// The nodes that `op` asks to be placed with. TF1 places a variable's reads with the variable.
SmallVector<StringRef> findColocations(Operation *op) {
  SmallVector<StringRef> names;
  if (auto classes = op->getAttrOfType<ArrayAttr>("_class"))
    for (Attribute entry : classes)
      if (auto text = dyn_cast<StringAttr>(entry); text && text.strref().starts_with("loc:@"))
        names.push_back(text.strref().split('@').second);
  return names;
}

LogicalResult nameReadonlyVariable(VariableV2Op variable) {
  for (Operation *user : variable->getUsers())
    if (!isa<IdentityOp>(user))
      return variable.emitError("the variable is used by ")
             << user->getName() << ", not only read\nUse -tf-references-to-resources instead.";
  if (!variable.getSharedName().empty())
    return success();
  SmallVector<StringRef> names = findColocations(variable);
  if (names.empty())
    names = findColocations(*variable->user_begin());
  if (names.size() != 1)
    return variable.emitError("the variable has no name\nGive it a shared_name, or one \"loc:@\" "
                              "entry in _class.");
  variable->setAttr("shared_name", StringAttr::get(variable.getContext(), names.front()));
  return success();
}

struct ReadonlyReferencesToResources
    : impl::ReadonlyReferencesToResourcesBase<ReadonlyReferencesToResources> {
  using Base::Base;

  void runOnOperation() override {
    WalkResult result = getOperation().walk([](VariableV2Op variable) -> WalkResult {
      if (!variable->use_empty())
        return nameReadonlyVariable(variable);
      variable.erase();
      return success();
    });
    if (result.wasInterrupted())
      return signalPassFailure();
    prepare::convertReferences(getOperation());
  }
};

} // namespace

} // namespace skerry::compat
