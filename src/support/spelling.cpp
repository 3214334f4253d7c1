#include "support/spelling.h"

#include "support/error.h"
#include "support/text.h"

#include "llvm/ADT/SmallVectorExtras.h"

namespace skerry {

std::string suggest(StringRef typed, ArrayRef<StringRef> names) {
  constexpr size_t kLongestName = 256, kMostEdits = 4; // they bound the time for each name
  if (typed.size() > kLongestName)
    return "";
  unsigned limit = std::min(typed.size() / 3 + 1, kMostEdits), fewest = limit + 1;
  StringRef closest;
  for (StringRef name : names) {
    // A name that was cut short counts as one slip.
    bool isPart = typed.size() > 3 && (name.starts_with(typed) || name.ends_with(typed));
    unsigned edits = isPart ? 1 : typed.edit_distance_insensitive(name, true, limit);
    if (edits < fewest && edits < typed.size() && name != typed)
      std::tie(fewest, closest) = std::pair(edits, name);
  }
  return closest.empty() ? "" : formatted(" (did you mean {0}?)", quote(closest));
}

std::string suggest(StringRef typed, ArrayRef<std::string> names) {
  return suggest(typed, llvm::to_vector_of<StringRef>(names));
}

} // namespace skerry
