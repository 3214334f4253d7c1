// Adds `tfl.NumericVerify` ops, which compare quantized ops with float copies at run time.
#pragma once

#include "dialects/ir.h"

#include "llvm/ADT/MapVector.h"

namespace skerry::quantize {

/// Float copies of ops that are about to be quantized, for `tfl.NumericVerify` to compare them with
/// in the runtime.
class FloatTwins {
public:
  /// Each copy takes the same operands as its op, or, if `isChained`, the results of other copies.
  FloatTwins(ArrayRef<Operation *> ops, bool isChained);

  /// Checks the quantized results of `op`, to within `tolerance` steps.
  void compare(Operation *op, float tolerance, bool logsFailures);

  void eraseUnused();

private:
  llvm::MapVector<Operation *, Operation *> twins;
};

} // namespace skerry::quantize
