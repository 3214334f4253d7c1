// The part of `skerry convert` that is about quantization.
#pragma once

#include "api/convert.h"
#include "skerry/flags.h"

namespace skerry::tools {

/// `calibration` gets the path of the samples.
std::vector<Flag> makeQuantizeFlags(QuantizeOptions &options, std::string &calibration);

/// A bar on the terminal, for `QuantizeOptions::onProgress`.
Error drawProgress(StringRef step, size_t done, size_t total);

void printReport(const QuantizeReport &report, llvm::raw_ostream &out);

} // namespace skerry::tools
