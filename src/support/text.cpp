#include "support/text.h"

#include "support/error.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/JSON.h"

namespace skerry {

std::string printable(StringRef text) {
  constexpr size_t kLongest = 200;
  std::string shown;
  for (unsigned char c : text.take_front(kLongest)) {
    if (c < ' ' || c == 0x7f)
      shown += "\\x" + llvm::utohexstr(c, /*LowerCase=*/true, /*Width=*/2);
    else
      shown += static_cast<char>(c);
  }
  if (text.size() > kLongest)
    shown += "...";
  return llvm::json::isUTF8(shown) ? shown : llvm::json::fixUTF8(shown);
}

std::string quote(StringRef name) { return "'" + printable(name) + "'"; }

std::string quoteAll(ArrayRef<std::string> names) {
  constexpr size_t kMost = 12;
  if (names.empty())
    return "none";
  std::string list = llvm::join(llvm::map_range(names.take_front(kMost), quote), ", ");
  return names.size() > kMost ? formatted("{0} and {1} more", list, names.size() - kMost) : list;
}

std::string countOf(size_t count, StringRef noun) {
  return formatted("{0} {1}{2}", count, noun, count == 1 ? "" : "s");
}

std::string formatBytes(uint64_t bytes) {
  if (bytes < 1000)
    return formatted("{0} B", bytes);
  auto size = static_cast<double>(bytes);
  for (const char *unit : {"kB", "MB", "GB"}) {
    size /= 1000;
    if (size < 1000)
      return formatted("{0:F1} {1}", size, unit);
  }
  return formatted("{0:F1} TB", size / 1000);
}

bool naturalLess(StringRef left, StringRef right) { return left.compare_numeric(right) < 0; }

StringRef skipByteOrderMark(StringRef text) {
  text.consume_front("\xEF\xBB\xBF");
  return text;
}

} // namespace skerry
