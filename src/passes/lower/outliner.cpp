#include "passes/lower/outliner.h"

#include "dialects/node_names.h"
#include "dialects/tf/control_flow.h"
#include "dialects/tfl/ops.h"

#include "mlir/Transforms/RegionUtils.h"

namespace skerry::lower {

void fillWithCall(Region &region, FuncOp callee, ValueRange operands) {
  OpBuilder builder = OpBuilder::atBlockEnd(&region.front());
  Location location = region.getLoc();
  tf::create<tfl::YieldOp>(builder, location, {},
                           func::CallOp::create(builder, location, callee, operands).getResults());
}

Operation *createCallingLoop(OpBuilder &builder, Operation *model, TypeRange results,
                             ValueRange operands, FuncOp condition, FuncOp body) {
  Operation *loop = builder.insert(TableOp::create(tfl::WhileOp::spec(), model->getLoc(), results,
                                                   operands, model->getAttr("is_stateless")));
  for (auto [region, callee] : llvm::zip(loop->getRegions(), std::array{condition, body})) {
    Block &block = region.emplaceBlock();
    block.addArguments(callee.getArgumentTypes(),
                       SmallVector<Location>(callee.getNumArguments(), model->getLoc()));
    fillWithCall(region, callee, block.getArguments());
  }
  return loop;
}

void sinkConstants(Operation *op) {
  for (Region &region : op->getRegions()) {
    SetVector<Value> used;
    getUsedValuesDefinedAbove(region, region, used);
    for (Value value : used) {
      Operation *source = value.getDefiningOp();
      if (!source || source->getNumOperands() != 0 || source->getNumResults() != 1 ||
          source->getNumRegions() != 0 || !isMemoryEffectFree(source))
        continue;
      replaceAllUsesInRegionWith(
          value, OpBuilder::atBlockBegin(&region.front()).clone(*source)->getResult(0), region);
      if (source->use_empty())
        source->erase();
    }
  }
}

SmallVector<Value> captureAsArguments(Operation *op) {
  SetVector<Value> captures;
  getUsedValuesDefinedAbove(op->getRegions(), captures);
  for (Region &region : op->getRegions())
    for (Value capture : captures)
      replaceAllUsesInRegionWith(capture, region.addArgument(capture.getType(), capture.getLoc()),
                                 region);
  return captures.takeVector();
}

static FuncOp moveIntoFunction(Region &region, const Twine &name) {
  Operation *yield = tf::yieldOf(region);
  OpBuilder builder(yield);
  auto function =
      FuncOp::create(region.getLoc(), name.str(),
                     builder.getFunctionType(region.getArgumentTypes(), yield->getOperandTypes()));
  func::ReturnOp::create(builder, yield->getLoc(), yield->getOperands());
  yield->erase();
  function.getBody().takeBody(region);
  function.setPrivate();
  return function;
}

std::array<FuncOp, 2> Outliner::outlineRegions(Operation *op, StringRef firstRole,
                                               StringRef secondRole) {
  StringRef node = getNodeName(op->getLoc());
  std::string name = (node.empty() ? op->getName().getStringRef() : node).str();
  if (unsigned count = nameCounts[name]++)
    name += std::to_string(count);
  std::array functions = {moveIntoFunction(op->getRegion(0), name + "_" + firstRole),
                          moveIntoFunction(op->getRegion(1), name + "_" + secondRole)};
  for (FuncOp function : functions)
    symbols.getSymbolTable(SymbolTable::getNearestSymbolTable(op)).insert(function);
  return functions;
}

void Outliner::outlineLoop(Operation *loop, function_ref<void(Operation *)> finish) {
  sinkConstants(loop);
  SmallVector<Value> captures = captureAsArguments(loop), operands(loop->getOperands());
  Operation *yield = tf::yieldOf(tf::bodyOf(loop));
  yield->insertOperands(yield->getNumOperands(),
                        tf::bodyOf(loop).getArguments().take_back(captures.size()));
  finish(yield);

  SmallVector<Type> types(loop->getResultTypes());
  llvm::append_range(types, ValueRange(captures).getTypes());
  operands.append(captures);
  auto [condition, body] = outlineRegions(loop, "cond", "body");
  OpBuilder builder(loop);
  Operation *lowered = createCallingLoop(builder, loop, types, operands, condition, body);
  loop->replaceAllUsesWith(lowered->getResults().drop_back(captures.size()));
  loop->erase();
}

} // namespace skerry::lower
