// Erases the functions that the listed ones do not reach. If no `main` is left, the first listed
// function gets that name.
#include "compat/tflite/passes.h"
#include "dialects/ir.h"
#include "support/text.h"

#include "llvm/ADT/SetVector.h"

namespace skerry::compat {

#define GEN_PASS_DEF_TRIMFUNCTIONS
#include "compat/tflite/passes.h.inc"

namespace {

struct TrimFunctions : impl::TrimFunctionsBase<TrimFunctions> {
  using Base::Base;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    if (kept.empty())
      return;
    SymbolTable symbols(module);
    SetVector<Operation *> reached;
    for (const std::string &name : kept) {
      if (!symbols.lookup<FuncOp>(name)) {
        emitError(
            module.getLoc(),
            formatted("there is no function {0}\nList only functions of the module.", quote(name)));
        return signalPassFailure();
      }
      reached.insert(symbols.lookup(name));
    }
    for (Operation &op : *module.getBody())
      if (!isa<FuncOp>(op))
        reached.insert(&op);
    for (size_t next = 0; next < reached.size(); ++next)
      reached[next]->walk([&](Operation *op) {
        op->getAttrDictionary().walk([&](SymbolRefAttr symbol) {
          if (Operation *used = symbols.lookup(symbol.getRootReference()))
            reached.insert(used);
        });
      });

    for (FuncOp function : llvm::make_early_inc_range(module.getOps<FuncOp>()))
      if (!reached.contains(function))
        symbols.erase(function);
    if (!symbols.lookup("main") && failed(symbols.rename(reached.front(), "main")))
      signalPassFailure();
  }
};

} // namespace

} // namespace skerry::compat
