// Walks serialized protobuf messages in place. The generated parsers copy every string and visit
// every field, whereas most of a model is either weights or never needed.
#pragma once

#include "support/llvm.h"

#include <optional>

namespace skerry::formats {

/// Removes one varint from the front of `bytes`.
std::optional<uint64_t> takeVarint(StringRef &bytes);

/// A string or nested message.
struct WireField {
  int number;
  StringRef payload;
  StringRef record; // the payload with its tag and length
};

/// Remembers whether anything that it read was malformed, so that callers can ask once.
class WireReader {
public:
  /// Calls `visit` for each string or nested message of `message`, in order.
  void forEachField(StringRef message, function_ref<void(const WireField &)> visit);

  /// The payload of field `number`; empty if it is absent.
  StringRef field(StringRef message, int number);

  /// The key and the value of a map's entry.
  std::pair<StringRef, StringRef> entry(StringRef message);

  /// Reads `bytes` with the generated parser.
  template <typename Message>
  Message parse(StringRef bytes) {
    Message message;
    malformed |= !llvm::isInt<32>(std::ssize(bytes)) ||
                 !message.ParseFromArray(bytes.begin(), static_cast<int>(bytes.size()));
    return message;
  }

  bool failed() const { return malformed; }

private:
  bool malformed = false;
};

} // namespace skerry::formats
