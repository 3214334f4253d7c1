#include "backends/xla/resources/accesses.h"

#include "analysis/handle_flow.h"
#include "backends/xla/resources/refinement.h"
#include "dialects/tf/ops.h"
#include "prepare/variables/signatures.h"

namespace skerry::xla {

using namespace tf;

void VariableUse::add(const VariableUse &other) {
  isRead |= other.isRead;
  isWritten |= other.isWritten;
  isOpaque |= other.isOpaque || (type && other.type && toDType(type) != toDType(other.type));
  if (other.type)
    type = type ? mergeTypes(type, other.type) : other.type;
}

VariableUses findAccesses(Block &block) {
  VariableUses accesses;
  for (Operation &op : block.without_terminator()) {
    bool isWrite = isa<AssignVariableOp>(op);
    if (isWrite || isa<ReadVariableOp>(op)) {
      VariableUse &access = accesses[op.getOperand(0)];
      access.add({.type = getContentsType(op.getOperand(0))});
      access.add({.isRead = !isWrite && !access.isWritten,
                  .isWritten = isWrite,
                  .type = (isWrite ? op.getOperand(1) : op.getResult(0)).getType()});
      continue;
    }
    op.walk([&](Operation *inner) {
      for (Value operand : inner->getOperands())
        if (isResource(operand))
          accesses[operand].isOpaque = true;
    });
  }
  return accesses;
}

void threadValues(Block &block, DenseMap<Value, Value> &values) {
  for (Operation &op : llvm::make_early_inc_range(block)) {
    auto entry =
        isa<ReadVariableOp, AssignVariableOp>(op) ? values.find(op.getOperand(0)) : values.end();
    if (entry == values.end())
      continue;
    Value &value = entry->second;
    if (isa<AssignVariableOp>(op)) {
      value = op.getOperand(1);
    } else { // the read may be all that tells the shape
      OpBuilder builder(&op);
      Value read = op.getResult(0);
      read.replaceAllUsesWith(castTo(mergeTypes(value.getType(), read.getType()), value, builder));
    }
    op.erase();
  }
}

Value createRead(OpBuilder &builder, Location location, Value handle, Type type) {
  return create<ReadVariableOp>(builder, location, type, handle).getResult();
}

void createWrite(OpBuilder &builder, Location location, Value handle, Value value) {
  create<AssignVariableOp>(builder, location, {}, {handle, value});
}

} // namespace skerry::xla
