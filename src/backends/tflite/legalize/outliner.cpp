#include "backends/tflite/legalize/outliner.h"

#include "dialects/node_names.h"
#include "dialects/tf/control_flow.h"
#include "dialects/tfl/ops.h"
#include "rewrite/outline.h"
#include "rewrite/rules.h"

namespace skerry::legalize {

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
  SetVector<Operation *> originals;
  for (Region &region : op->getRegions())
    copyInto(region, [&](Operation *source) {
      bool isCheap = source->getNumOperands() == 0 && source->getNumResults() == 1 &&
                     source->getNumRegions() == 0 && isMemoryEffectFree(source);
      if (isCheap)
        originals.insert(source);
      return isCheap;
    });
  for (Operation *original : originals)
    if (original->use_empty())
      original->erase();
}

void copyAtRunTime(OpOperand &output) {
  Value value = output.get();
  std::optional<Shape> wider = findShape(value);
  if (wider)
    wider->insert(wider->begin(), 1);
  OpBuilder builder(output.getOwner());
  Location location = output.getOwner()->getLoc();
  Value axis = tfl::createConstant(builder, location, Tensor::scalar<int32_t>(0));
  Value expanded = tf::create<tfl::ExpandDimsOp>(builder, location,
                                                 makeTensorType(wider, getElementTypeOrSelf(value)),
                                                 {value, axis})
                       .getResult();
  output.set(tf::create<tfl::SqueezeOp>(builder, location, value.getType(), expanded,
                                        {{"squeeze_dims", builder.getI64ArrayAttr(0)}})
                 .getResult());
}

std::array<FuncOp, 2> Outliner::outlineRegions(Operation *op, ValueRange captures,
                                               StringRef firstRole, StringRef secondRole) {
  StringRef node = getNodeName(op->getLoc());
  std::string name = (node.empty() ? op->getName().getStringRef() : node).str();
  if (unsigned count = nameCounts[name]++)
    name += std::to_string(count);
  std::array functions = {outlineRegion(op->getRegion(0), name + "_" + firstRole.str(), captures),
                          outlineRegion(op->getRegion(1), name + "_" + secondRole.str(), captures)};
  for (FuncOp function : functions)
    symbols.getSymbolTable(SymbolTable::getNearestSymbolTable(op)).insert(function);
  return functions;
}

void Outliner::outlineLoop(Operation *loop, function_ref<void(Operation *)> finish) {
  sinkConstants(loop);
  SmallVector<Value> captures = findCaptures(loop->getRegions()), operands(loop->getOperands());
  Operation *yield = tf::yieldOf(tf::bodyOf(loop));
  yield->insertOperands(yield->getNumOperands(), captures);
  SmallVector<Type> types(loop->getResultTypes());
  llvm::append_range(types, ValueRange(captures).getTypes());
  operands.append(captures);
  auto [condition, body] = outlineRegions(loop, captures, "cond", "body");
  finish(body.front().getTerminator());
  updateResultTypes(body);
  OpBuilder builder(loop);
  Operation *lowered = createCallingLoop(builder, loop, types, operands, condition, body);
  loop->replaceAllUsesWith(lowered->getResults().drop_back(captures.size()));
  loop->erase();
}

} // namespace skerry::legalize
