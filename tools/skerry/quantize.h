// The part of `skerry convert` that is about quantization.
#pragma once

#include "api/quantize_options.h"
#include "skerry/flags.h"

namespace skerry::tools {

/// These also make `options` show a progress bar, if there is a terminal.
std::vector<Flag> makeQuantizeFlags(QuantizeOptions &options);

void printReport(const QuantizeReport &report);

} // namespace skerry::tools
