// What `verify` shares with `convert --verify`.
#pragma once

#include "api/verify.h"
#include "skerry/flags.h"

namespace skerry::tools {

/// `--data` and `--tolerance`.
std::vector<Flag> makeCheckFlags(Checks &checks);

/// Prints each output's error, and fails if the models differ.
Error printReport(const VerifyReport &report);

} // namespace skerry::tools
