#include "formats/wire.h"

#include "llvm/Support/LEB128.h"

namespace skerry::formats {

[[gnu::always_inline]] std::optional<uint64_t> takeVarint(StringRef &bytes) {
  if (bytes.empty())
    return std::nullopt;
  if (uint8_t first = bytes.front(); first < 0x80) { // as nearly all tags and lengths are
    bytes = bytes.drop_front();
    return first;
  }
  unsigned length = 0;
  const char *problem = nullptr;
  uint64_t value = llvm::decodeULEB128(bytes.bytes_begin(), &length, bytes.bytes_end(), &problem);
  bytes = bytes.substr(length);
  return problem ? std::nullopt : std::optional(value);
}

namespace {
enum WireType : uint8_t { kVarint = 0, kFixed64 = 1, kDelimited = 2, kFixed32 = 5 };
} // namespace

/// Removes what stands between a field's tag and its payload, and returns the payload's size.
static std::optional<uint64_t> takePayloadSize(uint64_t tag, StringRef &bytes) {
  if (tag >> 3 == 0 || !llvm::isUInt<32>(tag))
    return std::nullopt;
  switch (tag & 7) {
  case kVarint:
    return takeVarint(bytes) ? std::optional(0) : std::nullopt;
  case kFixed64:
    return 8;
  case kDelimited:
    return takeVarint(bytes);
  case kFixed32:
    return 4;
  default:
    return std::nullopt;
  }
}

void WireReader::forEachField(StringRef message, function_ref<void(const WireField &)> visit) {
  while (!message.empty() && !malformed) {
    StringRef start = message;
    uint64_t tag = takeVarint(message).value_or(0);
    std::optional<uint64_t> size = takePayloadSize(tag, message);
    if (!size || *size > message.size()) {
      malformed = true;
      return;
    }
    StringRef payload = message.take_front(*size);
    message = message.drop_front(*size);
    if ((tag & 7) == kDelimited)
      visit({static_cast<int>(tag >> 3), payload, start.drop_back(message.size())});
  }
}

StringRef WireReader::field(StringRef message, int number) {
  StringRef payload;
  forEachField(message, [&](const WireField &field) {
    if (field.number == number)
      payload = field.payload;
  });
  return payload;
}

std::pair<StringRef, StringRef> WireReader::entry(StringRef message) {
  std::pair<StringRef, StringRef> entry;
  forEachField(message, [&](const WireField &field) {
    (field.number == 1 ? entry.first : entry.second) = field.payload;
  });
  return entry;
}

} // namespace skerry::formats
