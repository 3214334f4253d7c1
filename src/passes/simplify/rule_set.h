// Applies rules to IR that has not been prepared. Unlike `Rules::applyTo`, this keeps the type of
// every value, which a signature or a yield may depend on, and each op's device.
#pragma once

#include "passes/rewrite/match.h"
#include "passes/rewrite/rules.h"

namespace skerry::simplify {

/// These rules check for themselves that the ranks they need are known.
using RuleSet = OpFunctions<Outcome, Emitter>;

/// Adds `rules`, which must outlive the patterns.
void addPatterns(const RuleSet &rules, RewritePatternSet &patterns);

/// Rewrites the ops in `region` until neither `rules` nor a fold applies.
LogicalResult simplifyRegion(Region &region, const RuleSet &rules);

/// Applies `rules` once to each op inside `root`, and changes nothing else.
void applyOnce(Operation *root, const RuleSet &rules);

/// Adds to `rules` those that `source` has for `Ops`.
template <typename... Ops>
void adopt(RuleSet &rules, const RuleSet &source) {
  for (const OpSpec *spec : {&Ops::spec()...})
    for (const RuleSet::Function &rule : source.find(spec))
      rules.add(*spec, rule);
}

/// The rules that replace an op by a constant or by a value that is already there.
const RuleSet &getFolds();

/// Places `target` where `source` is: copies the device, and the private attributes that later
/// stages go by.
void copyPlacement(Operation *source, Operation *target);

} // namespace skerry::simplify
