// A command's flags, as one table for both parsing and --help.
#pragma once

#include "frontends/selection.h"

#include <functional>

namespace skerry::tools {

struct Flag {
  StringRef name;
  StringRef valueName; // empty for a flag that takes none
  StringRef help;
  std::function<Error(StringRef)> apply;
};

/// A flag that sets `isSet`.
Flag makeSwitch(StringRef name, StringRef help, bool &isSet);

/// A flag that sets `text` to its value.
Flag makeText(StringRef name, StringRef valueName, StringRef help, std::string &text);

/// Applies the flags among `words`, as `--name value` or `--name=value`, and returns the other
/// words. No word after "--" is a flag.
Expected<SmallVector<StringRef>> parseFlags(ArrayRef<StringRef> words, ArrayRef<Flag> flags);

inline bool asksForHelp(StringRef word) { return word == "--help" || word == "-h"; }

void printFlags(ArrayRef<Flag> flags, llvm::raw_ostream &stream);

/// "1,224,224,3", with "?", "-1" or "None" for a dynamic dimension, and perhaps in brackets.
std::optional<Shape> parseShape(StringRef text);

/// The flags that choose a part of a model.
std::vector<Flag> makeSelectionFlags(Selection &selection);

} // namespace skerry::tools
