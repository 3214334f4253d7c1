#pragma once

#include "dialects/table/table_op.h"

namespace skerry {

/// What a Fourier op does, which its name spells: "IRFFT2D".
struct FourierKind {
  explicit FourierKind(TableOp op) {
    StringRef name = op->getName().stripDialect();
    isInverse = name.consume_front("I");
    isReal = name.starts_with("R");
    axes = name.ends_with("3D") ? 3 : name.ends_with("2D") ? 2 : 1;
  }

  bool isInverse, isReal;
  int64_t axes; // the last ones
};

} // namespace skerry
