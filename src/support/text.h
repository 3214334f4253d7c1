// Text for people: names, lists and sizes as messages show them.
#pragma once

#include "support/llvm.h"

#include <string>

namespace skerry {

/// `text` cut to one line's length, with control characters escaped so a terminal shows them.
std::string printable(StringRef text);

/// `printable(name)` in single quotes.
std::string quote(StringRef name);

/// "'a', 'b', 'c'", with a long list cut short.
std::string quoteAll(ArrayRef<std::string> names);

/// "1 op", "2 ops".
std::string countOf(size_t count, StringRef noun);

/// "512 B", "97.5 MB".
std::string formatBytes(uint64_t bytes);

/// Orders runs of digits by value, so that "y2" comes before "y10".
bool naturalLess(StringRef left, StringRef right);

/// `text` without the byte-order mark that Windows editors put first.
StringRef skipByteOrderMark(StringRef text);

} // namespace skerry
