#include "dialects/tf/control_flow.h"
#include "passes/control/passes.h"

namespace skerry::control {

#define GEN_PASS_DEF_CONTROLFLOWTOREGIONS
#include "passes/control/passes.h.inc"

namespace {

using namespace tf;

Value toBool(OpBuilder &builder, Location location, Value condition) {
  if (dtypeOf(condition) == DType::Bool && findShape(condition) == Shape())
    return condition;
  return create<ToBoolOp>(builder, location, RankedTensorType::get({}, builder.getI1Type()),
                          condition)
      .getResult();
}

/// Fills `region` with a call of `callee`, and a yield of its results.
LogicalResult fillWithCall(Region &region, FuncOp callee, ValueRange arguments, bool isCondition) {
  Operation *op = region.getParentOp();
  auto hasSameElements = [](Type left, Type right) { return toDType(left) == toDType(right); };
  if (!callee || !llvm::equal(arguments.getTypes(), callee.getArgumentTypes(), hasSameElements) ||
      (isCondition ? callee.getNumResults() != 1
                   : !llvm::equal(op->getResultTypes(), callee.getResultTypes(), hasSameElements)))
    return emitError(op->getLoc(),
                     "a function of it is missing or does not fit it\nExport the model again.");

  OpBuilder builder = OpBuilder::atBlockEnd(&region.front());
  SmallVector<Value> operands;
  for (auto [argument, type] : llvm::zip(arguments, callee.getArgumentTypes()))
    operands.push_back(argument.getType() == type
                           ? argument
                           : create<CastOp>(builder, op->getLoc(), type, argument).getResult());
  SmallVector<Value> results(
      func::CallOp::create(builder, op->getLoc(), callee, operands).getResults());
  if (isCondition)
    results.front() = toBool(builder, op->getLoc(), results.front());
  create<YieldOp>(builder, op->getLoc(), {}, results);
  return success();
}

LogicalResult convert(TableOp op, const SymbolTable &symbols) {
  OpBuilder builder(op);
  SmallVector<Attribute> callees;
  Operation *regional = nullptr;
  if (auto loop = dyn_cast<WhileOp>(op.getOperation())) {
    callees = {loop.getCond(), loop.getBody()};
    regional = createControlFlow(builder, op.getLoc(), WhileRegionOp::spec(), op->getResultTypes(),
                                 op->getOperands());
  } else if (auto choice = dyn_cast<IfOp>(op.getOperation())) {
    callees = {choice.getThenBranch(), choice.getElseBranch()};
    regional = createControlFlow(builder, op.getLoc(), IfRegionOp::spec(), op->getResultTypes(),
                                 toBool(builder, op.getLoc(), choice.getCond()));
  } else {
    llvm::append_range(callees, op.get<ArrayAttr>("branches"));
    regional = createControlFlow(builder, op.getLoc(), CaseRegionOp::spec(), op->getResultTypes(),
                                 op.getOperand(0), callees.size());
  }
  regional->setAttr("is_stateless", op.get<Attribute>("is_stateless"));
  for (auto [region, name] : llvm::zip(regional->getRegions(), callees)) {
    auto callee = symbols.lookup<FuncOp>(cast<SymbolRefAttr>(name).getRootReference());
    ValueRange arguments =
        isLoop(regional) ? ValueRange(region.getArguments()) : op->getOperands().drop_front();
    if (failed(fillWithCall(region, callee, arguments,
                            isLoop(regional) && &region == &conditionOf(regional))))
      return failure();
  }
  op->replaceAllUsesWith(regional);
  op.erase();
  return success();
}

struct ControlFlowToRegions : impl::ControlFlowToRegionsBase<ControlFlowToRegions> {
  using Base::Base;

  void runOnOperation() override {
    SymbolTable symbols(getOperation());
    WalkResult result = getOperation().walk([&](Operation *op) -> WalkResult {
      return isa<IfOp, CaseOp, WhileOp>(op) ? convert(TableOp(op), symbols) : success();
    });
    if (result.wasInterrupted())
      signalPassFailure();
  }
};

} // namespace
} // namespace skerry::control
