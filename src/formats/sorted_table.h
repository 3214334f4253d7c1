// The LevelDB-style table that a checkpoint uses as its index.
#pragma once

#include "support/llvm.h"

#include "llvm/ADT/StringMap.h"

#include <string>

namespace skerry::formats {

using SortedTable = llvm::StringMap<std::string>;

/// Reads all entries, checking each block's checksum.
Expected<SortedTable> readSortedTable(StringRef file);

/// The form in which tables and checkpoints store a CRC.
inline uint32_t maskCrc(uint32_t crc) { return llvm::rotr(crc, 15) + 0xa282ead8; }

} // namespace skerry::formats
