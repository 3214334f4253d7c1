// Applies rules to IR that has not been prepared. Unlike `Rules::applyTo`, this keeps the type of
// every value, which a signature or a yield may depend on, and each op's device.
#pragma once

#include "rewrite/match.h"
#include "rewrite/rules.h"

namespace skerry {

/// These rules check for themselves that the ranks they need are known.
using RuleSet = OpFunctions<Outcome, Emitter>;

/// Adds `rules`, which must outlive the patterns.
void addPatterns(const RuleSet &rules, RewritePatternSet &patterns);

/// Applies `rules` once to each op inside `root`, and changes nothing else.
void applyOnce(Operation *root, const RuleSet &rules);

/// Adds to `rules` those that `source` has for `Ops`.
template <typename... Ops>
void copyRules(RuleSet &rules, const RuleSet &source) {
  for (const OpSpec *spec : {&Ops::spec()...})
    for (const RuleSet::Function &rule : source.find(spec))
      rules.add(*spec, rule);
}

/// Places `target` where `source` is: copies the device, and the private attributes that later
/// stages go by.
void copyPlacement(Operation *source, Operation *target);

} // namespace skerry
