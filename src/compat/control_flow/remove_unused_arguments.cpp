// Removes the unused arguments of private functions, and the results that only return an argument.
#include "analysis/call_sites.h"
#include "compat/control_flow/passes.h"
#include "dialects/tf/ops.h"
#include "prepare/control_flow/conversion.h"
#include "prepare/variables/signatures.h"

#include "mlir/Interfaces/FunctionInterfaces.h"

namespace skerry::compat {

#define GEN_PASS_DEF_REMOVEUNUSEDARGUMENTS
#include "compat/control_flow/passes.h.inc"

namespace {

/// A private function, with the calls that are all its uses.
class Signature {
public:
  Signature(FunctionOpInterface function, ArrayRef<Operation *> calls)
      : function(function), calls(calls) {}

  /// A result that is always the same argument is one that callers have already.
  void removePassedResults() {
    SmallVector<Operation *> returns;
    for (Block &block : function.getFunctionBody())
      if (!block.empty() && block.back().hasTrait<OpTrait::ReturnLike>())
        returns.push_back(&block.back());
    llvm::BitVector isPassed(function.getNumResults());
    for (unsigned position = 0; position < isPassed.size() && !returns.empty(); ++position) {
      auto argument = dyn_cast<BlockArgument>(returns.front()->getOperand(position));
      isPassed[position] = argument && argument.getOwner()->isEntryBlock() &&
                           llvm::all_of(returns, [&](Operation *end) {
                             return end->getOperand(position) == argument;
                           });
      if (isPassed[position])
        for (Operation *call : calls)
          forward(call->getOperand(argument.getArgNumber()), call->getResult(position));
    }
    if (isPassed.none())
      return;
    for (Operation *end : returns)
      end->eraseOperands(isPassed);
    (void)function.eraseResults(isPassed);
    for (Operation *&call : calls)
      call = IRRewriter(call).eraseOpResults(call, isPassed);
  }

  LogicalResult removeUnusedArguments() {
    llvm::BitVector isUnused;
    for (BlockArgument argument : function.getArguments())
      isUnused.push_back(argument.use_empty());
    if (failed(prepare::eraseArguments(function, isUnused)))
      return failure();
    for (Operation *call : calls) {
      llvm::BitVector operands = isUnused;
      operands.resize(call->getNumOperands());
      call->eraseOperands(operands);
    }
    return success();
  }

private:
  static void forward(Value operand, OpResult result) {
    OpBuilder builder(result.getOwner());
    result.replaceAllUsesWith(castTo(builder, result.getLoc(), operand, result.getType()).front());
  }

  FunctionOpInterface function;
  SmallVector<Operation *> calls;
};

struct RemoveUnusedArguments : impl::RemoveUnusedArgumentsBase<RemoveUnusedArguments> {
  using Base::Base;

  void runOnOperation() override {
    SymbolTableCollection symbols;
    SymbolUserMap users(symbols, getOperation());
    for (auto function : getOperation().getOps<FunctionOpInterface>()) {
      auto fits = [&](Operation *call) {
        return (isPlainCall(call) || isa<tf::TPUPartitionedCallOp>(call)) &&
               call->getNumResults() == function.getNumResults() &&
               call->getNumOperands() >= function.getNumArguments();
      };
      if (!cast<SymbolOpInterface>(*function).isPrivate() || function.isExternal() ||
          !llvm::all_of(users.getUsers(function), fits))
        continue;
      Signature signature(function, users.getUsers(function));
      signature.removePassedResults();
      if (failed(signature.removeUnusedArguments()))
        return signalPassFailure();
    }
  }
};

} // namespace

} // namespace skerry::compat
