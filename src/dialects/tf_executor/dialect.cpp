// Registers the `tf_executor` dialect, with its interfaces for inlining and folding.
#include "dialects/tf_executor/ops.h"
#include "dialects/tf_type/types.h"

#include "llvm/ADT/TypeSwitch.h"
#include "mlir/IR/DialectImplementation.h"
#include "mlir/Interfaces/FoldInterfaces.h"
#include "mlir/Transforms/InliningUtils.h"

#include "dialects/tf_executor/dialect.cpp.inc"
#define GET_TYPEDEF_CLASSES
#include "dialects/tf_executor/types.cpp.inc"
#define GET_OP_CLASSES
#include "dialects/tf_executor/ops.cpp.inc"

namespace skerry::tf_executor {

namespace {

struct Inliner final : DialectInlinerInterface {
  using DialectInlinerInterface::DialectInlinerInterface;

  bool isLegalToInline(Operation *, Region *, bool, IRMapping &) const override { return true; }
  bool isLegalToInline(Region *target, Region *source, bool, IRMapping &) const override {
    return isa<IslandOp>(target->getParentOp()) && source->hasOneBlock();
  }
};

/// A constant stays in its island, whose edges say when it is dead.
struct Folder final : DialectFoldInterface {
  using DialectFoldInterface::DialectFoldInterface;

  bool shouldMaterializeInto(Region *region) const override {
    return isa<IslandOp>(region->getParentOp());
  }
};

} // namespace

void TfExecutorDialect::initialize() {
  addTypes<ControlType, TokenType>();
  addInterfaces<Inliner, Folder>();
  addOperations<
#define GET_OP_LIST
#include "dialects/tf_executor/ops.cpp.inc"
      >();
}

OperandRange getDataOperands(Operation *op) {
  return {op->operand_begin(), llvm::find_if(op->getOperands(), isControl)};
}

Operation *wrapInIsland(OpBuilder &builder, Operation *op, ValueRange controls) {
  auto island = IslandOp::create(builder, op->getLoc(), op->getResultTypes(),
                                 builder.getType<ControlType>(), controls);
  OpBuilder inside = OpBuilder::atBlockEnd(&island.getBodyRegion().emplaceBlock());
  inside.insert(op);
  YieldOp::create(inside, op->getLoc(), op->getResults());
  return island;
}

} // namespace skerry::tf_executor
