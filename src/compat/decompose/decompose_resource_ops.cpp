// The passes that decompose ops on variables into reads, arithmetic and writes.
#include "compat/canonical/canonicalize.h"
#include "compat/decompose/passes.h"
#include "decompose/formulas.h"
#include "dialects/tf_device/ops.h"

namespace skerry::compat {

#define GEN_PASS_DEF_DECOMPOSERESOURCEOPS
#define GEN_PASS_DEF_DECOMPOSERESOURCEOPSINCLUSTER
#include "compat/decompose/passes.h.inc"

namespace {

using namespace tf;

/// Philox's state is a counter of two words, and a key. Each number takes up to 256 counts.
Outcome skipRandomNumbers(RngReadAndSkipOp op, Emitter &e) {
  constexpr int64_t kPhilox = 1;
  Term state = decompose::readVariable(op.getResource(), op.getValue(), e);
  if (findInt(op.getAlg()) != kPhilox || !isRanked(state) || shapeOf(state) != ArrayRef<int64_t>(3))
    return {};
  Term bits = e.make<BitcastOp>(DType::U64, state);
  auto word = [&](int64_t index) { return e.gather(bits, e.integer(index)); };
  Term before = word(0), low = before + e.term(op.getDelta()) * 256.0;
  Term high = word(1) + e.cast(apply<LessOp>(low, before), DType::U64);
  decompose::writeVariable(op.getResource(),
                           e.make<BitcastOp>(DType::I64, e.vector({low, high, word(2)})));
  return state;
}

/// The tokens only order collectives, which a compiled program runs in order anyway.
Outcome dropOrderingTokens(CollectiveReduceV2Op op, Emitter &e) {
  size_t tokens = op.getOrderingToken().size();
  return tokens > 0 ? e.become<CollectiveReduceV2Op>(op->getOperands().drop_back(tokens))
                    : Outcome();
}

RuleSet makeRules() {
  RuleSet rules = decompose::getResourceDecompositions();
  rules.add(skipRandomNumbers);
  rules.add(dropOrderingTokens);
  return rules;
}

struct DecomposeResourceOps : impl::DecomposeResourceOpsBase<DecomposeResourceOps> {
  using Base::Base;

  void runOnOperation() override {
    if (failed(simplifyRegion(getOperation().getBody(), makeRules())))
      signalPassFailure();
  }
};

struct DecomposeResourceOpsInCluster
    : impl::DecomposeResourceOpsInClusterBase<DecomposeResourceOpsInCluster> {
  using Base::Base;

  void runOnOperation() override {
    RuleSet rules = makeRules();
    SymbolTable symbols(getOperation());
    llvm::SetVector<Operation *> reached;
    getOperation().walk([&](tf_device::ClusterOp cluster) { reached.insert(cluster); });
    for (size_t next = 0; next < reached.size(); ++next) {
      applyOnce(reached[next], rules);
      reached[next]->walk([&](Operation *op) {
        op->getAttrDictionary().walk([&](FlatSymbolRefAttr name) {
          if (auto function = symbols.lookup<FuncOp>(name.getAttr()))
            reached.insert(function);
        });
      });
    }
  }
};

} // namespace

} // namespace skerry::compat
