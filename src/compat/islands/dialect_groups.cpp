// Splits a function that mixes dialects into functions of one dialect each.
#include "analysis/side_effects.h"
#include "compat/islands/passes.h"
#include "dialects/tf_executor/islands.h"
#include "rewrite/outline.h"

#include <set>

namespace skerry::compat {

#define GEN_PASS_DEF_ORDERBYDIALECT
#define GEN_PASS_DEF_GROUPBYDIALECT
#include "compat/islands/passes.h.inc"

namespace {

StringRef dialectOf(Operation *op) { return op->getName().getDialectNamespace(); }

bool endsBlock(Operation *op) {
  return !op->getNextNode() && op->mightHaveTrait<OpTrait::IsTerminator>();
}

/// Sorts `block` topologically, staying with one dialect for as long as possible.
void orderByDialect(Block &block, const SideEffects *effects) {
  SmallVector<Operation *> ops(llvm::make_pointer_range(block));
  if (!ops.empty() && endsBlock(ops.back()))
    ops.pop_back();
  DenseMap<Operation *, SmallVector<unsigned, 2>> dependents;
  SmallVector<unsigned> awaited(ops.size());
  std::set<unsigned> ready;
  llvm::StringMap<std::set<unsigned>> readyByDialect;
  auto release = [&](unsigned position) {
    ready.insert(position);
    readyByDialect[dialectOf(ops[position])].insert(position);
  };
  for (auto [position, op] : llvm::enumerate(ops)) {
    auto sources = llvm::map_to_vector(tf_executor::getInputs(op),
                                       [](Value input) { return input.getDefiningOp(); });
    if (effects)
      llvm::append_range(sources, effects->predecessorsOf(op));
    for (Operation *source : sources) {
      if (source && source->getBlock() == &block) {
        dependents[source].push_back(position);
        ++awaited[position];
      }
    }
    if (awaited[position] == 0)
      release(position);
  }
  Block::iterator end = ops.empty() ? block.end() : std::next(ops.back()->getIterator());
  for (StringRef dialect; !ready.empty();) {
    unsigned position =
        *(readyByDialect[dialect].empty() ? ready : readyByDialect[dialect]).begin();
    dialect = dialectOf(ops[position]);
    ready.erase(position);
    readyByDialect[dialect].erase(position);
    ops[position]->moveBefore(&block, end);
    for (unsigned dependent : dependents.lookup(ops[position]))
      if (--awaited[dependent] == 0)
        release(dependent);
  }
}

struct OrderByDialect : impl::OrderByDialectBase<OrderByDialect> {
  using Base::Base;

  void runOnOperation() override {
    SideEffects effects(getOperation());
    for (FuncOp function : getOperation().getOps<FuncOp>()) {
      bool ignoresEffects = function->hasAttr("ignore_side_effects_for_testing");
      function.walk(
          [&](Block *block) { orderByDialect(*block, ignoresEffects ? nullptr : &effects); });
    }
  }
};

/// Names the dialect of a function's ops.
constexpr llvm::StringLiteral kDialect = "dialect";

struct GroupByDialect : impl::GroupByDialectBase<GroupByDialect> {
  using Base::Base;

  void runOnOperation() override {
    SymbolTable symbols(getOperation());
    for (FuncOp function : llvm::to_vector(getOperation().getOps<FuncOp>()))
      if (!function->hasAttr(kDialect))
        function.walk([&](Block *block) { outlineRuns(*block, function, symbols); });
  }

  /// Whether `op` stays where it is: it ties the groups together, or an op of its dialect holds it.
  static bool stays(Operation *op) {
    return llvm::is_contained({"func", "glue"}, dialectOf(op)) ||
           op->hasTrait<OpTrait::IsTerminator>() || dialectOf(op) == dialectOf(op->getParentOp());
  }

  static void outlineRuns(Block &block, FuncOp function, SymbolTable &symbols) {
    SmallVector<SmallVector<Operation *>> runs;
    for (Operation &op : block) {
      if (stays(&op))
        continue;
      if (runs.empty() || runs.back().back() != op.getPrevNode() ||
          dialectOf(op.getPrevNode()) != dialectOf(&op))
        runs.emplace_back();
      runs.back().push_back(&op);
    }
    for (ArrayRef<Operation *> run : runs) {
      StringRef dialect = dialectOf(run.front());
      OpBuilder builder(&block, std::next(run.back()->getIterator()));
      Outlined outlined = outlineOps(run, formatted("{0}_{1}", function.getName(), dialect));
      outlined.function->setAttr(kDialect, builder.getStringAttr(dialect));
      outlined.function.setPublic(); // an entry point for the compiler of that dialect
      symbols.insert(outlined.function);
      outlined.replaceOutputs(func::CallOp::create(builder, outlined.function.getLoc(),
                                                   outlined.function, outlined.inputs));
    }
  }
};

} // namespace

} // namespace skerry::compat
