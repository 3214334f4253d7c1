// Brings `tfl.while` and `tfl.if` into the form in which they are written: each region only calls a
// function.
#include "backends/tflite/legalize/outliner.h"
#include "compat/tflite/passes.h"
#include "dialects/tf/control_flow.h"
#include "dialects/tfl/ops.h"
#include "rewrite/outline.h"

namespace skerry::compat {

#define GEN_PASS_DEF_LEGALIZEWHILE
#define GEN_PASS_DEF_OUTLINEWHILE
#define GEN_PASS_DEF_OUTLINEIF
#include "compat/tflite/passes.h.inc"

namespace {

/// The inner ones first.
template <typename Op>
SmallVector<Op> findAll(ModuleOp module) {
  SmallVector<Op> ops;
  module.walk([&](Op op) { ops.push_back(op); });
  return ops;
}

struct LegalizeWhile : impl::LegalizeWhileBase<LegalizeWhile> {
  using Base::Base;

  void runOnOperation() override {
    SymbolTableCollection symbols;
    for (tf::WhileOp op : findAll<tf::WhileOp>(getOperation())) {
      auto find = [&](StringRef role) {
        return symbols.lookupNearestSymbolFrom<FuncOp>(op, op.get<SymbolRefAttr>(role));
      };
      FuncOp condition = find("cond"), body = find("body");
      if (!condition || !body)
        continue;
      OpBuilder builder(op);
      op->replaceAllUsesWith(legalize::createCallingLoop(builder, op, op->getResultTypes(),
                                                         op->getOperands(), condition, body));
      op.erase();
      for (FuncOp callee : {condition, body})
        callee.setPrivate();
    }
  }
};

/// Whether `region` does nothing but call a function on `operands`, if those are given.
bool onlyCalls(Region &region, std::optional<ValueRange> operands) {
  auto call = dyn_cast<func::CallOp>(region.front().front());
  Operation *yield = tf::yieldOf(region);
  return call && call->getNextNode() == yield &&
         llvm::equal(call.getResults(), yield->getOperands()) &&
         (!operands || llvm::equal(call.getOperands(), *operands));
}

/// The body's function gives the types that it takes.
void castToArgumentTypes(Operation *yield) {
  OpBuilder builder(yield);
  for (auto [output, type] :
       llvm::zip(yield->getOpOperands(), yield->getBlock()->getArgumentTypes()))
    if (output.get().getType() != type &&
        tfl::CastOp::spec().results.front().types.contains(dtypeOf(output.get())))
      output.set(tf::create<tfl::CastOp>(builder, yield->getLoc(), type, output.get()).getResult());
}

struct OutlineWhile : impl::OutlineWhileBase<OutlineWhile> {
  using Base::Base;

  void runOnOperation() override {
    legalize::Outliner outliner;
    for (tfl::WhileOp op : findAll<tfl::WhileOp>(getOperation()))
      if (!llvm::all_of(op->getRegions(),
                        [](Region &region) { return onlyCalls(region, region.getArguments()); }))
        outliner.outlineLoop(op, castToArgumentTypes);
  }
};

struct OutlineIf : impl::OutlineIfBase<OutlineIf> {
  using Base::Base;

  void runOnOperation() override {
    legalize::Outliner outliner;
    for (tfl::IfOp op : findAll<tfl::IfOp>(getOperation())) {
      if (llvm::any_of(op->getRegions(), std::mem_fn(&Region::empty)) ||
          llvm::all_of(op->getRegions(),
                       [](Region &region) { return onlyCalls(region, std::nullopt); }))
        continue;
      SmallVector<Value> captures = findCaptures(op->getRegions());
      for (auto [region, callee] :
           llvm::zip(op->getRegions(), outliner.outlineRegions(op, captures, "then", "else"))) {
        region.emplaceBlock();
        legalize::fillWithCall(region, callee, captures);
      }
    }
  }
};

} // namespace

} // namespace skerry::compat
