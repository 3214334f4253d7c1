// The entry points to the canonicalization of `tf` ops.
#pragma once

#include "dialects/ir.h"
#include "rewrite/rule_set.h"

namespace skerry::compat {

/// Rewrites the ops in `region` until neither `rules` nor a fold applies.
LogicalResult simplifyRegion(Region &region, const RuleSet &rules);

/// Makes `--canonicalize` simplify `tf` ops.
void registerCanonicalForms(DialectRegistry &registry);

} // namespace skerry::compat
