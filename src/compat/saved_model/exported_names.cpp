// Gives each exported name a function of that name, which calls the original.
#include "compat/saved_model/passes.h"
#include "dialects/tf_saved_model/ops.h"

namespace skerry::compat {

#define GEN_PASS_DEF_ADDFUNCTIONSFOREXPORTEDNAMES
#include "compat/saved_model/passes.h.inc"

namespace {

using namespace tf_saved_model;

/// A function that is exported as `name` and calls `inner`, which still has its ports' attributes.
FuncOp createWrapper(FuncOp inner, StringRef name) {
  OpBuilder builder(inner.getContext());
  FuncOp wrapper = inner.cloneWithoutRegions();
  wrapper.setName(name);
  wrapper->setAttr(kExportedNames, builder.getStrArrayAttr(name));
  builder.setInsertionPointToEnd(wrapper.addEntryBlock());
  auto call = func::CallOp::create(builder, inner.getLoc(), inner, wrapper.getArguments());
  func::ReturnOp::create(builder, inner.getLoc(), call.getResults());
  return wrapper;
}

struct AddFunctionsForExportedNames
    : impl::AddFunctionsForExportedNamesBase<AddFunctionsForExportedNames> {
  using Base::Base;

  void runOnOperation() override {
    SymbolTable symbols(getOperation());
    for (FuncOp function : llvm::to_vector(getOperation().getOps<FuncOp>())) {
      SmallVector<StringRef> names = getExportedNames(function);
      if (names.empty() || llvm::equal(names, ArrayRef(function.getName())) ||
          isInitializer(function))
        continue;
      for (StringRef name : names)
        if (failed(freeName(name, symbols)))
          return signalPassFailure();
      for (StringRef name : names)
        symbols.insert(createWrapper(function, name), function->getIterator());
      function.setPrivate();
      function->removeAttr(kExportedNames);
      function.removeArgAttrsAttr();
      function.removeResAttrsAttr();
    }
  }

  static LogicalResult freeName(StringRef name, SymbolTable &symbols) {
    Operation *holder = symbols.lookup(name);
    if (!holder)
      return success();
    std::string other = name.str();
    while (symbols.lookup(other))
      other += "_internal";
    return symbols.rename(holder, other);
  }
};

} // namespace

} // namespace skerry::compat
