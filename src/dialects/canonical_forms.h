// A dialect interface through which higher layers supply canonicalization patterns, so that the
// dialects need not depend on them.
#pragma once

#include "dialects/ir.h"

#include "mlir/IR/PatternMatch.h"

namespace skerry {

/// Gives a dialect the patterns that `-canonicalize` applies. They belong to a family of passes,
/// which attaches them in an extension: `dialect->addInterface<CanonicalForms>(addPatterns)`.
struct CanonicalForms : DialectInterface::Base<CanonicalForms> {
  using AddPatterns = void (*)(RewritePatternSet &);

  CanonicalForms(Dialect *dialect, AddPatterns addPatterns)
      : Base(dialect), addPatterns(addPatterns) {}

  static void collect(const Dialect &dialect, RewritePatternSet &patterns) {
    if (auto *forms = const_cast<Dialect &>(dialect).getRegisteredInterface<CanonicalForms>())
      forms->addPatterns(patterns);
  }

  AddPatterns addPatterns;
};

} // namespace skerry
