// The CRC-32C checksum, which TensorFlow's checkpoints use.
#pragma once

#include "support/llvm.h"

namespace skerry {

/// The CRC-32C (Castagnoli) of `bytes`, continuing from the CRC of what came before them.
/// Uses the processor's instruction where it has one.
uint32_t crc32c(StringRef bytes, uint32_t before = 0);

/// The same on any processor.
uint32_t crc32cPortable(StringRef bytes, uint32_t before = 0);

} // namespace skerry
