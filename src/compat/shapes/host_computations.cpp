// The part of `TypeRefiner` that follows a compiled program out to the host.
#include "compat/shapes/type_refiner.h"
#include "dialects/tf/ops.h"

#include "mlir/Parser/Parser.h"

namespace skerry::compat {

using namespace tf;

/// The op holds the text of a module, whose function computes its results on the host.
void TypeRefiner::visitHostComputation(Operation *op) {
  std::string text = TableOp(op).get<StringRef>("host_mlir_module").str(); // with a final zero
  OwningOpRef<ModuleOp> host = parseSourceString<ModuleOp>(text, op->getContext());
  auto function = host ? host->lookupSymbol<FuncOp>("host_func") : nullptr;
  if (!function || function.isExternal())
    return;
  TypeRefiner inner(*host);
  for (auto [argument, type] : llvm::zip(function.getArguments(), op->getOperandTypes()))
    inner.refine(argument, type);
  inner.run();
  refineResults(op, TypeRange(function.getResultTypes()));
}

/// `graph` is a copy of what the host does, kept for its shapes: it receives the operands of `op`.
void TypeRefiner::visitHostGraph(Operation *op, FuncOp graph) {
  OpBuilder builder = OpBuilder::atBlockBegin(&graph.front());
  for (auto receive : graph.getOps<_XlaRecvAtHostOp>()) {
    for (auto [received, sent] : llvm::zip(receive->getResults(), op->getOperands())) {
      refine(received, sent.getType());
      if (auto constant = sent.getDefiningOp<ConstOp>(); constant && !received.use_empty()) {
        received.replaceAllUsesWith(builder.clone(*constant)->getResult(0));
        pending.insert(graph);
      }
    }
  }
  if (pending.count(graph))
    visit(graph);
  refineResults(op, TypeRange(graph.getResultTypes()));
}

} // namespace skerry::compat
