#include "dialects/tf_executor/ops.h"
#include "dialects/tf_type/types.h"

#include "llvm/ADT/TypeSwitch.h"
#include "mlir/IR/DialectImplementation.h"

#include "dialects/tf_executor/dialect.cpp.inc"
#define GET_TYPEDEF_CLASSES
#include "dialects/tf_executor/types.cpp.inc"
#define GET_OP_CLASSES
#include "dialects/tf_executor/ops.cpp.inc"

namespace skerry::tf_executor {

void TfExecutorDialect::initialize() {
  addTypes<ControlType, TokenType>();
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
