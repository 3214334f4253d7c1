// Finds flags with which a refused model converts. A workaround is tried before it is suggested.
#pragma once

#include "api/trial.h"

namespace skerry {

/// `refused` is the trial of `request`.
FlagAdvice adviseFlags(const Trial &refused, const LiteRequest &request);

} // namespace skerry
