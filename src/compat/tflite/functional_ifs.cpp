// Inlines the taken branch of a `tf.If` with a constant condition, and erases an unused `tf.If`
// that has no side effects.
#include "compat/tflite/passes.h"
#include "dialects/tf/ops.h"
#include "dialects/tfl/ops.h"

#include "mlir/IR/IRMapping.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

namespace skerry::compat {

#define GEN_PASS_DEF_SIMPLIFYFUNCTIONALIFS
#include "compat/tflite/passes.h.inc"

namespace {

using namespace tf;

class IfSimplifier {
public:
  void simplifyIn(Operation *root) {
    SmallVector<IfOp> ifs;
    root->walk([&](IfOp op) { ifs.push_back(op); });
    for (IfOp op : ifs)
      simplify(op);
  }

private:
  /// Null unless the branch is a function of one block.
  FuncOp findBranch(IfOp op, bool isThen) {
    auto name = op.get<SymbolRefAttr>(isThen ? "then_branch" : "else_branch");
    auto branch = symbols.lookupNearestSymbolFrom<FuncOp>(op, name);
    return branch && branch.getBody().hasOneBlock() ? branch : nullptr;
  }

  bool hasNoEffects(IfOp op) {
    return op.getIsStateless() || llvm::all_of(std::array{true, false}, [&](bool isThen) {
             FuncOp branch = findBranch(op, isThen);
             return branch &&
                    llvm::all_of(llvm::make_pointer_range(branch.front()), isMemoryEffectFree);
           });
  }

  void simplify(IfOp op) {
    if (op->use_empty() && hasNoEffects(op))
      return op.erase();
    Value condition = op.getCond();
    std::optional<double> truth =
        findShape(condition) == Shape() ? findUniform(condition) : std::nullopt;
    FuncOp branch = truth ? findBranch(op, *truth != 0) : nullptr;
    if (!branch || branch->isAncestor(op) || branch.getNumArguments() != op.getInput().size() ||
        branch.getNumResults() != op->getNumResults() || !inlining.insert(branch).second)
      return;
    for (Operation *copy : inlineBranch(op, branch))
      simplifyIn(copy);
    inlining.erase(branch);
  }

  /// Returns the ops that take the place of `op`.
  static SmallVector<Operation *> inlineBranch(IfOp op, FuncOp branch) {
    OpBuilder builder(op);
    IRMapping values;
    values.map(branch.getArguments(), op.getInput());
    SmallVector<Operation *> copies;
    for (Operation &inner : branch.front().without_terminator())
      copies.push_back(builder.clone(inner, values));
    for (auto [result, returned] :
         llvm::zip(op->getResults(), branch.front().getTerminator()->getOperands())) {
      Value value = values.lookup(returned);
      result.replaceAllUsesWith(
          value.getType() == result.getType()
              ? value
              : create<CastOp>(builder, op.getLoc(), result.getType(), value).getResult());
    }
    op.erase();
    return copies;
  }

  SymbolTableCollection symbols;
  DenseSet<Operation *> inlining; // which a recursive branch would meet again
};

struct SimplifyFunctionalIfs : impl::SimplifyFunctionalIfsBase<SimplifyFunctionalIfs> {
  using Base::Base;

  void runOnOperation() override { IfSimplifier().simplifyIn(getOperation()); }
};

} // namespace

} // namespace skerry::compat
