// Registers the `tf_device` dialect, and verifies its launches, clusters and parallel regions.
#include "dialects/always_inlines.h"
#include "dialects/tf_device/ops.h"

#include "dialects/tf_device/dialect.cpp.inc"

#define GET_OP_CLASSES
#include "dialects/tf_device/ops.cpp.inc"

namespace skerry::tf_device {

void TfDeviceDialect::initialize() {
  addOperations<
#define GET_OP_LIST
#include "dialects/tf_device/ops.cpp.inc"
      >();
  addInterfaces<AlwaysInlines>();
}

LogicalResult ClusterFuncOp::verifySymbolUses(SymbolTableCollection &symbols) {
  auto function = symbols.lookupNearestSymbolFrom<FuncOp>(*this, getFuncAttr());
  // TensorFlow lets the function ignore the last operands.
  if (!function || function.getNumArguments() > getNumOperands() ||
      function.getNumResults() != getNumResults())
    return emitOpError("refers to ")
           << getFuncAttr() << ", which is not a function that fits its operands and results";
  return success();
}

/// As in TensorFlow, the last results need no value if nothing uses them.
static LogicalResult verifyReturned(Operation *op) {
  size_t returned = op->getRegion(0).front().getTerminator()->getNumOperands();
  if (returned > op->getNumResults() || !op->getResults().drop_front(returned).use_empty())
    return op->emitOpError("needs a region that returns a value for each result");
  return success();
}

LogicalResult LaunchOp::verifyRegions() { return verifyReturned(*this); }
LogicalResult ClusterOp::verifyRegions() { return verifyReturned(*this); }

LogicalResult ParallelExecuteOp::verifyRegions() {
  SmallVector<Type> types;
  for (Region &region : getRegions())
    llvm::append_range(types, region.front().getTerminator()->getOperandTypes());
  if (getRegions().empty() || !llvm::equal(types, getResultTypes()))
    return emitOpError("needs regions, and the results of each in turn");
  return success();
}

ResultRange ParallelExecuteOp::getRegionOutputs(unsigned index) {
  auto countOf = [](Region &region) { return region.front().getTerminator()->getNumOperands(); };
  unsigned before = llvm::sum_of(llvm::map_range(getRegions().take_front(index), countOf));
  return getResults().slice(before, countOf(getRegions()[index]));
}

} // namespace skerry::tf_device
