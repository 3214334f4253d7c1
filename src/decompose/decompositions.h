// Rules that spell a `tf` op in more basic ones.
#pragma once

#include "rewrite/rules.h"

namespace skerry::decompose {

/// The rules of all op families, apart from complex arithmetic and from mere synonyms of core ops,
/// for which a back end may have better uses.
const Rules &getDecompositions();

/// Rules that compute on the parts of complex numbers. They take special cases of other families'
/// ops, so they are added first.
void addComplexDecompositions(Rules &rules);

/// All rules, which together end in the core.
const Rules &getRulesToCore();

} // namespace skerry::decompose
