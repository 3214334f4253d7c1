// Turns control flow that names functions into ops with regions. Each region calls its function,
// which can then be inlined.
#include "dialects/tf/control_flow.h"
#include "prepare/control_flow/conversion.h"
#include "prepare/passes.h"

namespace skerry::prepare {

#define GEN_PASS_DEF_CONTROLFLOWTOREGIONS
#include "prepare/passes.h.inc"

namespace {

using namespace tf;

bool haveSameElements(TypeRange left, TypeRange right) {
  return llvm::equal(left, right,
                     [](Type one, Type other) { return toDType(one) == toDType(other); });
}

LogicalResult refuse(Operation *op) {
  return emitError(op->getLoc(),
                   "a function of it is missing or does not fit it\nExport the model again.");
}

/// Fills `region` with a call of `callee` on `captures`, or else on arguments of its own, and
/// returns the yield of its results.
Operation *fillWithCall(Region &region, FuncOp callee, std::optional<ValueRange> captures = {}) {
  Location location = region.getLoc();
  Block &block = region.emplaceBlock();
  if (!captures)
    block.addArguments(callee.getArgumentTypes(),
                       SmallVector<Location>(callee.getNumArguments(), location));
  OpBuilder builder = OpBuilder::atBlockEnd(&block);
  auto call =
      func::CallOp::create(builder, location, callee,
                           castTo(builder, location, captures.value_or(block.getArguments()),
                                  callee.getArgumentTypes()));
  return create<YieldOp>(builder, location, {}, call.getResults());
}

Operation *replaceByRegions(Operation *op, const OpSpec &spec, ValueRange operands,
                            ArrayRef<NamedAttribute> attrs, unsigned regions) {
  OperationState state(op->getLoc(), spec.nameIn(op->getContext()), operands, op->getResultTypes(),
                       attrs);
  while (state.regions.size() < regions)
    state.addRegion();
  Operation *regional = OpBuilder(op).create(state);
  op->replaceAllUsesWith(regional);
  return regional;
}

struct ControlFlowToRegions : impl::ControlFlowToRegionsBase<ControlFlowToRegions> {
  using Base::Base;

  void runOnOperation() override {
    SymbolTableCollection symbols;
    WalkResult result = getOperation().walk([&](Operation *op) -> WalkResult {
      if (!isa<IfOp, CaseOp, WhileOp, GeneratorDatasetOp>(op))
        return success();
      SmallVector<FuncOp> callees;
      for (Attribute name : getFunctionNames(TableOp(op)))
        callees.push_back(symbols.lookupNearestSymbolFrom<FuncOp>(op, cast<SymbolRefAttr>(name)));
      if (callees.empty() || llvm::is_contained(callees, FuncOp()) || failed(convert(op, callees)))
        return refuse(op);
      op->erase();
      return success();
    });
    if (result.wasInterrupted())
      signalPassFailure();
  }

  /// In the order of the regions.
  static SmallVector<Attribute> getFunctionNames(TableOp op) {
    SmallVector<Attribute> names;
    for (StringRef role :
         {"then_branch", "else_branch", "cond", "body", "init_func", "next_func", "finalize_func"})
      if (auto name = op.get<Attribute>(role))
        names.push_back(name);
    if (auto branches = op.get<ArrayAttr>("branches"))
      llvm::append_range(names, branches);
    return names;
  }

  LogicalResult convert(Operation *op, MutableArrayRef<FuncOp> callees) {
    if (isa<WhileOp>(op))
      return convertLoop(op, callees[0], callees[1]);
    if (!isa<GeneratorDatasetOp>(op))
      return convertBranches(op, callees);
    NamedAttrList attrs(op->getAttrDictionary());
    for (StringRef role : {"init_func", "next_func", "finalize_func"})
      attrs.erase(role);
    Operation *regional = replaceByRegions(op, GeneratorDatasetRegionOp::spec(), op->getOperands(),
                                           attrs, callees.size());
    for (auto [region, callee] : llvm::zip(regional->getRegions(), callees))
      fillWithCall(region, callee);
    return success();
  }

  static LogicalResult convertBranches(Operation *op, MutableArrayRef<FuncOp> callees) {
    ValueRange arguments = op->getOperands().drop_front();
    for (FuncOp callee : callees)
      if (!haveSameElements(arguments, callee.getArgumentTypes()) ||
          !haveSameElements(op->getResultTypes(), callee.getResultTypes()))
        return failure();
    OpBuilder builder(op);
    Value selector = op->getOperand(0);
    SmallVector<NamedAttribute> attrs = getExecutionAttrs(op);
    if (isa<IfOp>(op)) {
      selector = toScalarBool(builder, op->getLoc(), selector);
      attrs.emplace_back("_then_func_name", callees[0].getSymNameAttr());
      attrs.emplace_back("_else_func_name", callees[1].getSymNameAttr());
    }
    Operation *regional =
        replaceByRegions(op, isa<IfOp>(op) ? IfRegionOp::spec() : CaseRegionOp::spec(), selector,
                         attrs, callees.size());
    for (auto [region, callee] : llvm::zip(regional->getRegions(), callees))
      fillWithCall(region, callee, arguments);
    return success();
  }

  LogicalResult convertLoop(Operation *op, FuncOp condition, FuncOp body) {
    auto isCarried = [&](TypeRange types) { return haveSameElements(types, op->getResultTypes()); };
    if (condition.getNumResults() != 1 || !isCarried(op->getOperandTypes()) ||
        !isCarried(condition.getArgumentTypes()) || !isCarried(body.getArgumentTypes()) ||
        !isCarried(body.getResultTypes()))
      return failure();
    Operation *loop =
        replaceByRegions(op, WhileRegionOp::spec(), op->getOperands(), getExecutionAttrs(op), 2);
    fillWithCall(bodyOf(loop), body);
    Operation *yield = fillWithCall(conditionOf(loop), condition);
    OpBuilder builder(yield);
    yield->setOperand(0, toScalarBool(builder, op->getLoc(), yield->getOperand(0)));
    if (allowPassthroughArgs)
      yield->insertOperands(1, conditionOf(loop).getArguments());
    return success();
  }
};

} // namespace

} // namespace skerry::prepare
