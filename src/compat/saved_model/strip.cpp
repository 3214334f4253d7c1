// Passes that remove attributes.
#include "compat/saved_model/passes.h"
#include "dialects/tf_saved_model/ops.h"

namespace skerry::compat {

#define GEN_PASS_DEF_STRIPSAVEDMODELMETADATA
#define GEN_PASS_DEF_STRIPTFATTRIBUTES
#include "compat/saved_model/passes.h.inc"

namespace {

/// Removes the `unwanted` attributes that ops have beyond their own, also from functions' ports.
void strip(ModuleOp module, function_ref<bool(NamedAttribute)> unwanted) {
  auto filter = [&](DictionaryAttr attrs) {
    SmallVector<NamedAttribute> kept(attrs.getValue());
    llvm::erase_if(kept, unwanted);
    return DictionaryAttr::get(module.getContext(), kept);
  };
  module->walk(
      [&](Operation *op) { op->setDiscardableAttrs(filter(op->getDiscardableAttrDictionary())); });
  module.walk([&](FuncOp function) {
    SmallVector<DictionaryAttr> arguments, results;
    function.getAllArgAttrs(arguments);
    function.getAllResultAttrs(results);
    function.setAllArgAttrs(llvm::map_to_vector(arguments, filter));
    function.setAllResultAttrs(llvm::map_to_vector(results, filter));
  });
}

struct StripSavedModelMetadata : impl::StripSavedModelMetadataBase<StripSavedModelMetadata> {
  using Base::Base;

  void runOnOperation() override {
    for (auto list : getOperation().getOps<tf_saved_model::SessionInitializerOp>()) {
      if (!list.getInitializers().empty()) {
        list.emitError("initializers need their exported names\nRun "
                       "-tf-saved-model-convert-session-initializer-to-function first.");
        return signalPassFailure();
      }
    }
    strip(getOperation(), [](NamedAttribute attr) {
      return attr.getName().strref().starts_with("tf_saved_model.");
    });
  }
};

bool isOfTensorFlow(NamedAttribute attr) {
  auto stopAtTf = [](Attribute part) -> WalkResult {
    return failure(part.getDialect().getNamespace() == "tf_type");
  };
  return attr.getName().strref().starts_with("tf.") ||
         attr.getValue().walk(stopAtTf).wasInterrupted();
}

struct StripTfAttributes : impl::StripTfAttributesBase<StripTfAttributes> {
  using Base::Base;

  void runOnOperation() override { strip(getOperation(), isOfTensorFlow); }
};

} // namespace

} // namespace skerry::compat
