// Merges the results of a `tf.If` that are duplicates in both branches.
#include "backends/tfrt/passes.h"
#include "dialects/tf/ops.h"

namespace skerry::tfrt {

#define GEN_PASS_DEF_DEDUPLICATEIFRESULTS
#include "backends/tfrt/passes.h.inc"

namespace {

struct DeduplicateIfResults : impl::DeduplicateIfResultsBase<DeduplicateIfResults> {
  using Base::Base;

  void runOnOperation() override {
    SymbolTable symbols(getOperation());
    SmallVector<tf::IfOp> choices;
    getOperation().walk([&](tf::IfOp choice) { choices.push_back(choice); });
    for (tf::IfOp choice : choices)
      deduplicate(choice, symbols);
  }

  static void deduplicate(tf::IfOp choice, SymbolTable &symbols) {
    auto then = symbols.lookup<FuncOp>(choice.getThenBranch().getRootReference());
    auto otherwise = symbols.lookup<FuncOp>(choice.getElseBranch().getRootReference());
    if (!then || !otherwise || !then.getBody().hasOneBlock() || !otherwise.getBody().hasOneBlock())
      return;
    DenseMap<std::tuple<Value, Value, Type>, Value> firsts;
    llvm::BitVector isRepeated;
    for (auto [result, left, right] :
         llvm::zip(choice->getResults(), then.front().back().getOperands(),
                   otherwise.front().back().getOperands())) {
      auto [first, isNew] = firsts.try_emplace({left, right, result.getType()}, result);
      isRepeated.push_back(!isNew);
      if (!isNew)
        result.replaceAllUsesWith(first->second);
    }
    if (isRepeated.none())
      return;
    choice->setAttr("then_branch", copyWithout(then, isRepeated, symbols));
    choice->setAttr("else_branch", copyWithout(otherwise, isRepeated, symbols));
    IRRewriter(choice).eraseOpResults(choice, isRepeated);
  }

  /// A copy, since other ops may need all results of `function`.
  static Attribute copyWithout(FuncOp function, const llvm::BitVector &results,
                               SymbolTable &symbols) {
    FuncOp copy = function.clone();
    copy.setName((function.getName() + "/tfrt_dedup_results").str());
    copy.setPrivate();
    copy.front().back().eraseOperands(results);
    (void)copy.eraseResults(results);
    return SymbolRefAttr::get(symbols.insert(copy, std::next(function->getIterator())));
  }
};

} // namespace

} // namespace skerry::tfrt
