#include "dialects/node_names.h"
#include "dialects/tf/control_flow.h"
#include "kernels/cast.h"
#include "passes/lower/passes.h"
#include "passes/rewrite/emitter.h"
#include "passes/rewrite/match.h"

#include "mlir/Transforms/RegionUtils.h"

namespace skerry::lower {

#define GEN_PASS_DEF_OUTLINECONTROLFLOW
#include "passes/lower/passes.h.inc"

namespace {

/// Gives each region its own copy of the constants and handles that it uses, and returns the other
/// values that the regions use from outside.
SmallVector<Value> findCaptures(Operation *op) {
  SetVector<Value> captures;
  for (Region &region : op->getRegions()) {
    SetVector<Value> used;
    getUsedValuesDefinedAbove(region, region, used);
    OpBuilder builder = OpBuilder::atBlockBegin(&region.front());
    for (Value value : used) {
      Operation *source = value.getDefiningOp();
      if (!source || source->getNumOperands() != 0 || !isMemoryEffectFree(source)) {
        captures.insert(value);
        continue;
      }
      replaceAllUsesInRegionWith(value, builder.clone(*source)->getResult(0), region);
      if (source->use_empty())
        source->erase();
    }
  }
  return captures.takeVector();
}

/// The runtime lets a subgraph's output share memory with its input or with another output, and
/// then copies them one by one. That goes wrong where they change places, so each gets a tensor of
/// its own.
void copyAliases(Operation *yield, bool isLoopBody) {
  OpBuilder builder(yield);
  DenseSet<Value> seen;
  for (OpOperand &output : yield->getOpOperands()) {
    Value value = output.get();
    auto argument = dyn_cast<BlockArgument>(value);
    if (argument            ? isLoopBody && argument.getArgNumber() == output.getOperandNumber()
        : isConstant(value) ? !isLoopBody
                            : seen.insert(value).second)
      continue;
    Type sizes =
        RankedTensorType::get(isRanked(value) ? rankOf(value) : kOpenDim, builder.getI32Type());
    std::optional<Ints> target =
        isRanked(value) ? findConstantTarget(shapeOf(value)) : std::nullopt;
    Value shape =
        target ? tfl::createConstant(builder, yield->getLoc(),
                                     kernels::cast(Tensor::vector<int64_t>(*target), DType::I32))
               : tf::create<tfl::ShapeOp>(builder, yield->getLoc(), sizes, value).getResult();
    output.set(tf::create<tfl::ReshapeOp>(builder, yield->getLoc(), value.getType(), {value, shape})
                   .getResult());
  }
}

/// The runtime computes what follows from shapes and constants while it prepares a subgraph. IF
/// swaps the memory of its branch's outputs after that, which would lose them. So they go through
/// SQUEEZE, which always waits for the run.
void delayEarlyOutputs(Operation *yield) {
  DenseSet<Value> early;
  for (Operation &op : *yield->getBlock())
    if (isa<tfl::ShapeOp>(op) ||
        llvm::all_of(op.getOperands(), [&](Value operand) { return early.contains(operand); }))
      early.insert_range(op.getResults());
  for (OpOperand &output : yield->getOpOperands()) {
    Value value = output.get();
    if (!early.contains(value) || isConstant(value) || dtypeOf(value) == DType::Resource)
      continue;
    std::optional<Shape> wider = findShape(value);
    if (wider)
      wider->insert(wider->begin(), 1);
    Emitter e(yield);
    Value expanded = e.make<tfl::ExpandDimsOp>(makeTensorType(wider, getElementTypeOrSelf(value)),
                                               {value, e.integer(0)});
    Value copy = e.make<tfl::SqueezeOp>(value.getType(), expanded, {{"squeeze_dims", Ints{0}}});
    e.commit(copy);
    output.set(copy);
  }
}

class Outliner {
public:
  explicit Outliner(ModuleOp module) : symbols(module) {}

  void outlineBranches(Operation *op) {
    SmallVector<Value> operands = findCaptures(op);
    SmallVector<NamedAttribute> attrs = {{"is_stateless", op->getAttr("is_stateless")}};
    for (auto [branch, name] : llvm::zip(op->getRegions(), ArrayRef<StringRef>{"then", "else"})) {
      for (Value capture : operands)
        replaceAllUsesInRegionWith(capture, branch.addArgument(capture.getType(), capture.getLoc()),
                                   branch);
      copyAliases(tf::yieldOf(branch), /*isLoopBody=*/false);
      delayEarlyOutputs(tf::yieldOf(branch));
      attrs.emplace_back((name + "_branch").str(), SymbolRefAttr::get(outline(branch, name)));
    }
    operands.insert(operands.begin(), op->getOperand(0));
    OpBuilder builder(op);
    op->replaceAllUsesWith(
        tf::create<tf::IfOp>(builder, op->getLoc(), op->getResultTypes(), operands, attrs)
            ->getResults());
    op->erase();
  }

  void outlineLoop(Operation *loop) {
    SmallVector<Value> captures = findCaptures(loop);
    loop = tf::appendResults(loop, ValueRange(captures).getTypes(), captures);
    for (Region &region : loop->getRegions())
      for (auto [capture, argument] :
           llvm::zip(captures, region.getArguments().take_back(captures.size())))
        replaceAllUsesInRegionWith(capture, argument, region);
    Operation *yield = tf::yieldOf(tf::bodyOf(loop));
    yield->insertOperands(yield->getNumOperands(),
                          tf::bodyOf(loop).getArguments().take_back(captures.size()));
    copyAliases(yield, /*isLoopBody=*/true);

    OpBuilder builder(loop);
    TableOp lowered = TableOp::create(tfl::WhileOp::spec(), loop->getLoc(), loop->getResultTypes(),
                                      loop->getOperands(), loop->getAttr("is_stateless"));
    builder.insert(lowered);
    for (auto [from, to, name] : llvm::zip(loop->getRegions(), lowered->getRegions(),
                                           ArrayRef<StringRef>{"cond", "body"})) {
      FuncOp callee = outline(from, name);
      Block *block =
          builder.createBlock(&to, {}, callee.getArgumentTypes(),
                              SmallVector<Location>(callee.getNumArguments(), loop->getLoc()));
      tf::create<tfl::YieldOp>(
          builder, loop->getLoc(), {},
          func::CallOp::create(builder, loop->getLoc(), callee, block->getArguments())
              .getResults());
    }
    loop->replaceAllUsesWith(lowered);
    loop->erase();
  }

private:
  FuncOp outline(Region &region, StringRef role) {
    Operation *yield = tf::yieldOf(region);
    OpBuilder builder(yield);
    StringRef node = getNodeName(region.getLoc());
    auto function = FuncOp::create(
        region.getLoc(), formatted("{0}_{1}", node.empty() ? "control_flow" : node, role),
        builder.getFunctionType(region.getArgumentTypes(), yield->getOperandTypes()));
    func::ReturnOp::create(builder, yield->getLoc(), yield->getOperands());
    yield->erase();
    function.getBody().takeBody(region);
    function.setPrivate();
    symbols.insert(function);
    return function;
  }

  SymbolTable symbols;
};

struct OutlineControlFlow : impl::OutlineControlFlowBase<OutlineControlFlow> {
  using Base::Base;

  void runOnOperation() override {
    SmallVector<Operation *> ops; // the inner ones first
    getOperation().walk([&](Operation *op) {
      if (isa<tf::IfRegionOp, tf::WhileRegionOp>(op))
        ops.push_back(op);
    });
    if (ops.empty())
      return;
    Outliner outliner(getOperation());
    for (Operation *op : ops)
      tf::isLoop(op) ? outliner.outlineLoop(op) : outliner.outlineBranches(op);
  }
};

} // namespace
} // namespace skerry::lower
