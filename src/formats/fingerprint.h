// The hashes by which servers and registries tell SavedModels apart.
#pragma once

#include "support/llvm.h"

#include <string>

namespace skerry::formats {

/// The contents of fingerprint.pb for the serialized `savedModel`, which has one meta graph, no
/// object graph and no checkpoint.
std::string makeFingerprint(StringRef savedModel);

} // namespace skerry::formats
