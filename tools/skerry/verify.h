// What `verify` shares with `convert --verify`.
#pragma once

#include "api/verify.h"
#include "skerry/command.h"

namespace skerry::tools {

/// `--data`, `--tolerance` and `--time-limit`.
std::vector<Flag> makeCheckFlags(Checks &checks);

void printReport(const VerifyReport &report, Console &console);

/// Fails if the models differ.
Error checkAgreement(const VerifyReport &report);

} // namespace skerry::tools
