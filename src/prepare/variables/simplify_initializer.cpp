// Simplifies a model's initializer: vocabulary files become constants, and writes to state that
// nothing reads are erased.
#include "dialects/diagnostics.h"
#include "dialects/tf/variables.h"
#include "dialects/tf_saved_model/ops.h"
#include "formats/assets.h"
#include "prepare/control_flow/dead_values.h"
#include "prepare/passes.h"
#include "prepare/variables/vocabularies.h"
#include "rewrite/fold.h"
#include "support/text.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"

namespace skerry::prepare {

#define GEN_PASS_DEF_SIMPLIFYINITIALIZER
#include "prepare/passes.h.inc"

namespace {

using namespace tf;
using tf_saved_model::isInitializer;

bool onlyWrites(Operation *op) {
  return isa<AssignVariableOp, InitializeTableV2Op, InitializeTableFromTextFileV2Op,
             LookupTableImportV2Op>(op);
}

/// The name of the variable or table that is the first operand of `op`; empty if that is not known.
std::string resourceNameOf(Operation *op) {
  Operation *resource = findResource(op->getOperand(0));
  return resource && !isAnonymous(resource) ? getVariableSymbol(resource) : "";
}

/// In TF2 an asset's path reaches its table by way of a variable.
void forwardStores(FuncOp initializer) {
  llvm::StringMap<Value> stored;
  for (Operation &op : llvm::make_early_inc_range(initializer.front())) {
    if (auto store = dyn_cast<AssignVariableOp>(op); store && !resourceNameOf(store).empty()) {
      stored[resourceNameOf(store)] = store.getValue();
    } else if (isa<ReadVariableOp>(op)) {
      if (Value value = stored.lookup(resourceNameOf(&op));
          value && dtypeOf(value) == dtypeOf(op.getResult(0))) {
        op.replaceAllUsesWith(ValueRange(value));
        op.erase();
      }
    } else if (!wouldOpBeTriviallyDead(&op) && (!onlyWrites(&op) || isa<AssignVariableOp>(op))) {
      stored.clear();
    }
  }
}

void eraseUnreadWrites(ModuleOp module) {
  llvm::StringSet<> read;
  module.walk([&](Operation *op) {
    if (!onlyWrites(op) && !isa<IdentityOp, CastOp>(op))
      for (Value operand : op->getOperands())
        if (Operation *resource =
                dtypeOf(operand) == DType::Resource ? findResource(operand) : nullptr)
          read.insert(getVariableSymbol(resource));
  });
  module.walk([&](Operation *op) {
    if (onlyWrites(op) && !resourceNameOf(op).empty() && !read.contains(resourceNameOf(op)))
      op->erase();
  });
}

Error importAsset(InitializeTableFromTextFileV2Op op, HashTableV2Op table, StringRef folder) {
  std::optional<Tensor> name = findConstant(op.getFilename());
  StringRef path = name && name->count() == 1 ? name->values<StringRef>().front() : "";
  return importTextFile(op, table, SKERRY_TRY(formats::openAsset(folder, path)));
}

LogicalResult importTextFiles(FuncOp initializer, StringRef folder) {
  for (auto op : llvm::make_early_inc_range(initializer.getOps<InitializeTableFromTextFileV2Op>()))
    if (auto table = op.getTableHandle().getDefiningOp<HashTableV2Op>())
      if (Error error = importAsset(op, table, folder))
        return report(op, std::move(error));
  return success();
}

void eraseInitializer(FuncOp initializer) {
  for (auto list : llvm::make_early_inc_range(
           initializer->getBlock()->getOps<tf_saved_model::SessionInitializerOp>())) {
    SmallVector<Attribute> others(list.getInitializers().getValue());
    llvm::erase(others, SymbolRefAttr::get(initializer));
    list.setInitializersAttr(ArrayAttr::get(list.getContext(), others));
    if (others.empty())
      list.erase();
  }
  initializer.erase();
}

struct SimplifyInitializer : impl::SimplifyInitializerBase<SimplifyInitializer> {
  using Base::Base;

  void runOnOperation() override {
    SmallVector<FuncOp> initializers(
        llvm::make_filter_range(getOperation().getOps<FuncOp>(), isInitializer));
    if (!initializers.empty()) // a read whose result is not used must not keep a table
      for (auto function : getOperation().getOps<FuncOp>())
        eraseDeadValues(function);
    for (FuncOp initializer : initializers) {
      forwardStores(initializer);
      eraseUnreadWrites(getOperation());
      if (failed(foldFunction(initializer)) || failed(importTextFiles(initializer, folder)))
        return signalPassFailure();
      eraseDeadValues(initializer);
      if (initializer.front().without_terminator().empty())
        eraseInitializer(initializer);
    }
  }
};

} // namespace
} // namespace skerry::prepare
