// The default target: LiteRT's interpreter on a CPU, with XNNPACK or without.
#pragma once

#include "targets/target.h"

namespace skerry {

extern const Target kCpu;

} // namespace skerry
