#include "rewrite/outline.h"

#include "mlir/IR/IRMapping.h"
#include "mlir/Transforms/RegionUtils.h"

namespace skerry {

/// Unlike `replaceAllUsesInRegionWith`, this takes no longer if the values have many uses
/// elsewhere.
static void replaceIn(Region &region, const IRMapping &mapping) {
  region.walk([&](Operation *op) {
    for (OpOperand &operand : op->getOpOperands())
      if (Value replacement = mapping.lookupOrNull(operand.get()))
        operand.set(replacement);
  });
}

SmallVector<Value> findCaptures(MutableArrayRef<Region> regions) {
  SetVector<Value> captures;
  getUsedValuesDefinedAbove(regions, captures);
  return captures.takeVector();
}

void copyInto(Region &region, function_ref<bool(Operation *)> isCheap) {
  IRMapping copies;
  for (Value capture : findCaptures(region))
    if (Operation *source = capture.getDefiningOp(); source && isCheap(source))
      OpBuilder::atBlockBegin(&region.front()).clone(*source, copies);
  replaceIn(region, copies);
}

void copyConstantsInto(Region &region) {
  copyInto(region, [](Operation *op) { return op->hasTrait<OpTrait::ConstantLike>(); });
}

/// Makes a function of `body`, which ends in a return.
static FuncOp createFunction(Location location, StringRef name, Region &body, ValueRange captures) {
  IRMapping arguments;
  for (Value capture : captures)
    arguments.map(capture, body.addArgument(capture.getType(), capture.getLoc()));
  replaceIn(body, arguments);
  auto function = FuncOp::create(location, name,
                                 FunctionType::get(location.getContext(), body.getArgumentTypes(),
                                                   body.front().back().getOperandTypes()));
  function.getBody().takeBody(body);
  function.setPrivate();
  return function;
}

FuncOp outlineRegion(Region &region, StringRef name, ValueRange captures) {
  Operation *terminator = &region.front().back();
  OpBuilder builder(terminator);
  func::ReturnOp::create(builder, terminator->getLoc(), terminator->getOperands());
  terminator->erase();
  return createFunction(region.getLoc(), name, region, captures);
}

Outlined outlineOps(ArrayRef<Operation *> ops, StringRef name) {
  Location location = ops.front()->getLoc();
  auto holder =
      OwningOpRef(FuncOp::create(location, name, FunctionType::get(location.getContext(), {}, {})));
  Region &body = holder->getBody();
  Block *block = &body.emplaceBlock();
  for (Operation *op : ops)
    op->moveBefore(block, block->end());
  SetVector<Value> inputs;
  body.walk([&](Operation *op) {
    for (Value operand : op->getOperands())
      if (!body.isAncestor(operand.getParentRegion()))
        inputs.insert(operand);
  });
  SmallVector<Value> outputs;
  for (Operation *op : ops)
    for (Value result : op->getResults())
      if (llvm::any_of(result.getUsers(),
                       [&](Operation *user) { return !holder->getOperation()->isAncestor(user); }))
        outputs.push_back(result);
  OpBuilder builder = OpBuilder::atBlockEnd(block);
  func::ReturnOp::create(builder, location, outputs);
  return {createFunction(location, name, body, inputs.getArrayRef()), inputs.takeVector(), outputs};
}

void Outlined::replaceOutputs(Operation *call) const {
  for (auto [inner, outer] : llvm::zip(ValueRange(outputs), call->getResults()))
    inner.replaceUsesWithIf(outer,
                            [&](OpOperand &use) { return !function->isAncestor(use.getOwner()); });
}

} // namespace skerry
