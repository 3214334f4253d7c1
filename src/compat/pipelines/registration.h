// What the drop-in tools know beyond `convert`.
#pragma once

#include "dialects/ir.h"

namespace skerry {

/// Makes `-canonicalize` simplify `tf` and `tfl` ops.
void registerCanonicalization(DialectRegistry &registry);

/// The passes of one passes.td, which docs/passes.md lists under `title`.
struct PassFamily {
  StringRef title;
  void (*registerPasses)();
};

ArrayRef<PassFamily> getPassFamilies();

/// Gives every pass and stage its command-line flag.
void registerPasses();

} // namespace skerry
