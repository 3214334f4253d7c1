// Registers the `quantfork` dialect, and verifies its one op.
#include "dialects/quantfork/ops.h"

#include "dialects/quantfork/dialect.cpp.inc"

#define GET_OP_CLASSES
#include "dialects/quantfork/ops.cpp.inc"

namespace skerry::quantfork {

void QuantforkDialect::initialize() { addOperations<StatsOp>(); }

LogicalResult StatsOp::verify() {
  auto holdsPairs = [](ElementsAttr stats, int64_t rank) {
    ShapedType type = stats.getShapedType();
    return isa<DenseFPElementsAttr>(stats) && type.getRank() == rank && type.getShape().back() == 2;
  };
  if (!holdsPairs(getLayerStats(), 1) ||
      (getAxisStatsAttr() && (!getAxis() || !holdsPairs(getAxisStatsAttr(), 2))))
    return emitOpError("needs a minimum and a maximum, and for an axis a list of such pairs");
  return success();
}

} // namespace skerry::quantfork
