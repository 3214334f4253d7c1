#include "formats/zip.h"

#include "support/text.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/CRC.h"
#include "llvm/Support/DataExtractor.h"
#include "llvm/Support/EndianStream.h"

#include <zlib.h>

namespace skerry::formats {

namespace {

using llvm::DataExtractor;

constexpr StringRef kLocal = "PK\3\4", kCentral = "PK\1\2", kEnd = "PK\5\6", kEnd64 = "PK\6\6",
                    kLocator64 = "PK\6\7";
constexpr size_t kLocalSize = 30, kCentralSize = 46, kEndSize = 22, kEnd64Size = 56,
                 kLocatorSize = 20;
constexpr uint16_t kStored = 0, kDeflated = 8, kEncrypted = 1, kUtf8Names = 1 << 11, kExtra64 = 1;
/// Deflate cannot do better than this, so an entry that claims more is corrupt.
constexpr uint64_t kHighestRatio = 1032;

/// Real data shrinks far less than deflate allows, though a small array of zeros does not.
constexpr uint64_t kMostExpansion = 100, kAlwaysAllowedBytes = uint64_t{256} << 20;

Error corrupt() { return fail("its zip archive is truncated or corrupt\nCopy or save it again."); }

/// The little-endian number at `offset`; 0 if that is past the end.
uint64_t numberAt(StringRef bytes, uint64_t offset, uint32_t size) {
  return DataExtractor(bytes, /*IsLittleEndian=*/true, 8).getUnsigned(&offset, size);
}

/// The record that ends an archive. Only its own comment may follow it.
std::optional<size_t> findEnd(StringRef bytes) {
  for (size_t comment = 0; comment <= UINT16_MAX && comment + kEndSize <= bytes.size(); ++comment)
    if (size_t at = bytes.size() - kEndSize - comment;
        bytes.substr(at).starts_with(kEnd) && numberAt(bytes, at + 20, 2) == comment)
      return at;
  return std::nullopt;
}

/// Replaces those of `numbers` that did not fit their 32 bits by the values in the `extra` field.
void widen(StringRef extra, std::initializer_list<uint64_t *> numbers) {
  while (!extra.empty() && numberAt(extra, 0, 2) != kExtra64)
    extra = extra.substr(4 + numberAt(extra, 2, 2));
  uint64_t next = 4;
  for (uint64_t *number : numbers)
    if (*number == UINT32_MAX)
      *number = numberAt(extra, std::exchange(next, next + 8), 8);
}

/// Reads the first record of `directory`. The recorded offsets are `shift` short of the true ones.
Expected<ZipEntry> takeEntry(StringRef &directory, StringRef bytes, uint64_t shift) {
  StringRef record = directory;
  uint64_t method = numberAt(record, 10, 2), storedSize = numberAt(record, 20, 4),
           size = numberAt(record, 24, 4);
  uint64_t nameSize = numberAt(record, 28, 2), extraSize = numberAt(record, 30, 2),
           offset = numberAt(record, 42, 4);
  widen(record.substr(kCentralSize + nameSize, extraSize), {&size, &storedSize, &offset});
  directory = record.substr(kCentralSize + nameSize + extraSize + numberAt(record, 32, 2));

  StringRef local = bytes.substr(offset + shift), name = record.substr(kCentralSize, nameSize);
  StringRef stored =
      local.substr(kLocalSize + numberAt(local, 26, 2) + numberAt(local, 28, 2), storedSize);
  if (!record.starts_with(kCentral) || !local.starts_with(kLocal) || stored.size() != storedSize)
    return corrupt();
  if ((method != kStored && method != kDeflated) || (numberAt(record, 8, 2) & kEncrypted))
    return fail("{0} in its zip archive is encrypted, or not compressed by deflate\nPack it again "
                "with default settings.",
                quote(name));
  if (method == kStored ? size != storedSize : size / kHighestRatio > storedSize)
    return corrupt();
  return ZipEntry{name, stored, size, static_cast<uint32_t>(numberAt(record, 16, 4)),
                  method == kDeflated};
}

/// Inflates piece by piece, so that memory follows what is really there and not what is claimed.
bool inflateInto(std::string &contents, StringRef stored, uint64_t size) {
  constexpr uint64_t kPiece = 1 << 20;
  z_stream stream = {};
  int status = inflateInit2(&stream, -MAX_WBITS);
  contents.clear();
  while (status == Z_OK && stream.total_out <= size) {
    contents.resize(std::min(stream.total_out + kPiece, size + 1));
    stream.next_in = const_cast<Bytef *>(stored.bytes_begin()) + stream.total_in;
    stream.avail_in = std::min(stored.size() - stream.total_in, kPiece);
    stream.next_out = reinterpret_cast<Bytef *>(contents.data()) + stream.total_out;
    stream.avail_out = contents.size() - stream.total_out;
    status = inflate(&stream, Z_NO_FLUSH);
  }
  contents.resize(stream.total_out);
  inflateEnd(&stream);
  return status == Z_STREAM_END && contents.size() == size;
}

uint32_t crcOf(StringRef bytes) { return llvm::crc32(llvm::arrayRefFromStringRef(bytes)); }

} // namespace

Expected<StringRef> ZipEntry::read(std::string &scratch) const {
  if (isDeflated && !inflateInto(scratch, stored, size))
    return corrupt();
  StringRef contents = isDeflated ? scratch : stored;
  if (crcOf(contents) != crc)
    return corrupt();
  return contents;
}

bool endsInZip(StringRef bytes) { return findEnd(bytes).has_value(); }

Expected<std::vector<ZipEntry>> readZip(StringRef bytes) {
  std::optional<size_t> end = findEnd(bytes);
  if (!end)
    return corrupt();
  uint64_t size = numberAt(bytes, *end + 12, 4), offset = numberAt(bytes, *end + 16, 4);
  if (size_t wide = *end - kLocatorSize - kEnd64Size;
      wide < *end && bytes.substr(wide).starts_with(kEnd64)) {
    end = wide;
    size = numberAt(bytes, wide + 40, 8);
    offset = numberAt(bytes, wide + 48, 8);
  }
  if (size > *end)
    return corrupt();

  // Offsets count from the start of the file or of the archive, depending on who appended it.
  uint64_t start = *end - size;
  std::vector<ZipEntry> entries;
  for (StringRef directory = bytes.substr(start, size); !directory.empty();)
    entries.push_back(SKERRY_TRY(takeEntry(directory, bytes, start - offset)));

  // Of all entries together, since they may share their bytes.
  uint64_t total = 0;
  for (const ZipEntry &entry : entries)
    total = llvm::SaturatingAdd(total, entry.size);
  if (total > kAlwaysAllowedBytes && total / kMostExpansion > bytes.size())
    return fail("its zip archive expands to {0}, more than {1} times its size\nIf that is "
                "intended, save it without compression.",
                formatBytes(total), kMostExpansion);
  return entries;
}

void writeZip(ArrayRef<ZipFile> files, llvm::raw_ostream &stream, uint64_t offset) {
  constexpr uint16_t kVersion = 20, kVersion64 = 45, kFirstDay = 0x21;
  auto put = [](llvm::raw_ostream &to, auto... numbers) {
    (llvm::support::endian::write(to, numbers, llvm::endianness::little), ...);
  };
  auto narrow = [](uint64_t number) -> uint32_t { return std::min<uint64_t>(number, UINT32_MAX); };
  uint64_t origin = stream.tell() - offset;
  std::string records;
  llvm::raw_string_ostream directory(records);
  for (const auto &[name, contents] : files) {
    uint64_t position = stream.tell() - origin, size = contents.size();
    bool isWide = position + size >= UINT32_MAX;
    uint32_t crc = crcOf(contents), shortSize = isWide ? UINT32_MAX : size;
    auto putHeader = [&](llvm::raw_ostream &to, uint16_t extraSize) {
      put(to, isWide ? kVersion64 : kVersion, kUtf8Names, kStored, uint16_t{0}, kFirstDay, crc,
          shortSize, shortSize, static_cast<uint16_t>(name.size()),
          static_cast<uint16_t>(isWide ? extraSize : 0));
    };
    putHeader(stream << kLocal, 20);
    stream << name;
    if (isWide)
      put(stream, kExtra64, uint16_t{16}, size, size);
    stream << contents;

    put(directory << kCentral, kVersion);
    putHeader(directory, 28);
    put(directory, uint16_t{0}, uint64_t{0}, isWide ? UINT32_MAX : narrow(position));
    directory << name;
    if (isWide)
      put(directory, kExtra64, uint16_t{24}, size, size, position);
  }

  uint64_t start = stream.tell() - origin, size = records.size(), count = files.size();
  stream << records;
  if (start + size >= UINT32_MAX || count >= UINT16_MAX) {
    put(stream << kEnd64, uint64_t{kEnd64Size - 12}, kVersion64, kVersion64, uint64_t{0}, count,
        count, size, start);
    put(stream << kLocator64, uint32_t{0}, start + size, uint32_t{1});
  }
  uint16_t shortCount = std::min<uint64_t>(count, UINT16_MAX);
  put(stream << kEnd, uint32_t{0}, shortCount, shortCount, narrow(size), narrow(start),
      uint16_t{0});
}

} // namespace skerry::formats
