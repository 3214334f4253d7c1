// Creates a `tfl.custom` op.
#pragma once

#include "dialects/tf/ops.h"
#include "dialects/tfl/ops.h"

namespace skerry::legalize {

/// An op that the runtime looks up by `code`, and whose kernel reads `options`.
inline Operation *createCustomOp(OpBuilder &builder, Location location, TypeRange results,
                                 ValueRange operands, StringRef code,
                                 ArrayRef<uint8_t> options = {}) {
  return tf::create<tfl::CustomOp>(
      builder, location, results, operands,
      {{"custom_code", builder.getStringAttr(code)},
       {"custom_option",
        tfl::ConstBytesAttr::get(builder.getContext(), llvm::toStringRef(options))}});
}

} // namespace skerry::legalize
