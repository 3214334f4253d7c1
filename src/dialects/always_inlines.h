// The inliner interface for dialects that put no limits on inlining.
#pragma once

#include "dialects/ir.h"

#include "mlir/Transforms/InliningUtils.h"

namespace skerry {

/// Lets the inliner move a dialect's ops anywhere, and anything into their regions.
struct AlwaysInlines : DialectInlinerInterface {
  using DialectInlinerInterface::DialectInlinerInterface;

  bool isLegalToInline(Operation *, Operation *, bool) const override { return true; }
  bool isLegalToInline(Region *, Region *, bool, IRMapping &) const override { return true; }
  bool isLegalToInline(Operation *, Region *, bool, IRMapping &) const override { return true; }
};

} // namespace skerry
