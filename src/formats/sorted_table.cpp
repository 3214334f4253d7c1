#include "formats/sorted_table.h"

#include "formats/wire.h"
#include "support/crc32c.h"
#include "support/error.h"

#include "llvm/Support/Endian.h"

#include <snappy.h>

namespace skerry::formats {

using llvm::support::endian::read32le;

constexpr size_t kFooterSize = 48;
constexpr size_t kTrailerSize = 5; // a byte for the compression, and a CRC
constexpr uint64_t kMostExpansion = 256;
constexpr StringRef kMagic = "\x57\xfb\x80\x8b\x24\x75\x47\xdb";

namespace {
enum Compression : uint8_t { kUncompressed = 0, kSnappy = 1 };
} // namespace

static Error malformed() { return fail("a block of it is malformed"); }

/// The contents of the block that `handle` points at.
static Expected<std::string> readBlock(StringRef file, StringRef handle) {
  std::optional<uint64_t> offset = takeVarint(handle), size = takeVarint(handle);
  if (!offset || !size || *size > file.size() || file.substr(*offset).size() < *size + kTrailerSize)
    return malformed();
  StringRef stored = file.substr(*offset, *size + 1);
  if (maskCrc(crc32c(stored)) != read32le(stored.end()))
    return fail("a block of it does not match its checksum");

  StringRef body = stored.drop_back();
  if (stored.back() == kUncompressed)
    return body.str();
  std::string block;
  if (stored.back() != kSnappy || !snappy::IsValidCompressedBuffer(body.begin(), body.size()) ||
      !snappy::Uncompress(body.begin(), body.size(), &block))
    return malformed();
  return block;
}

static Error forEachEntry(StringRef block, function_ref<Error(StringRef, StringRef)> visit) {
  // The block ends with a list of restart points, which only a search needs, and their count.
  uint64_t restartBytes = block.size() < 4 ? 4 : 4 * (uint64_t{read32le(block.end() - 4)} + 1);
  if (restartBytes > block.size())
    return malformed();
  std::string key;
  for (StringRef rest = block.drop_back(restartBytes); !rest.empty();) {
    std::optional<uint64_t> shared = takeVarint(rest), suffix = takeVarint(rest);
    std::optional<uint64_t> valueSize = takeVarint(rest);
    if (!shared || !suffix || !valueSize || *shared > key.size() || *suffix > rest.size() ||
        *valueSize > rest.size() - *suffix)
      return malformed();
    key.resize(*shared);
    key += rest.take_front(*suffix);
    SKERRY_TRY(visit(key, rest.substr(*suffix, *valueSize)));
    rest = rest.drop_front(*suffix + *valueSize);
  }
  return Error::success();
}

Expected<SortedTable> readSortedTable(StringRef file) {
  if (file.size() < kFooterSize || !file.ends_with(kMagic))
    return fail("it is truncated or not a checkpoint's index");
  StringRef footer = file.take_back(kFooterSize);
  if (!takeVarint(footer) || !takeVarint(footer)) // the handle of a block that is always empty
    return malformed();

  // Keys share their beginnings, and handles may name one block again and again.
  uint64_t budget = kMostExpansion * file.size();
  auto charge = [&](size_t bytes) {
    budget -= std::min<uint64_t>(bytes, budget);
    return budget > 0 ? Error::success() : fail("it describes far more than it holds");
  };
  SortedTable table;
  std::string index = SKERRY_TRY(readBlock(file, footer));
  SKERRY_TRY(forEachEntry(index, [&](StringRef, StringRef handle) -> Error {
    std::string block = SKERRY_TRY(readBlock(file, handle));
    SKERRY_TRY(charge(block.size()));
    return forEachEntry(block, [&](StringRef key, StringRef value) -> Error {
      SKERRY_TRY(charge(key.size()));
      return table.try_emplace(key, value).second ? Error::success() : malformed();
    });
  }));
  return table;
}

} // namespace skerry::formats
