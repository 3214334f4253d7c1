#include "mutations.h"

#include "llvm/Support/Regex.h"

namespace skerry::fuzz {

namespace {

/// Pieces of text that can stand in for each other.
struct Kind {
  llvm::Regex pattern;
  Memory<std::string> memory;

  std::vector<StringRef> findIn(StringRef text) const {
    std::vector<StringRef> found;
    for (SmallVector<StringRef, 4> match; pattern.match(text, &match);
         text = text.substr(match[0].end() - text.begin()))
      found.push_back(match[0]);
    return found;
  }
};

Kind &anyKind(Random &random) {
  static Kind kinds[] = {{llvm::Regex("tensor<[^<>]*>")},
                         {llvm::Regex("%[a-z0-9_]+(#[0-9]+)?")},
                         {llvm::Regex(", %[a-z0-9_]+|, tensor<[^<>]*>")},
                         {llvm::Regex("@[A-Za-z0-9_]+")},
                         {llvm::Regex("tf\\.[A-Za-z0-9_]+")},
                         {llvm::Regex("tfl\\.[a-z0-9_]+")},
                         {llvm::Regex("tf_[a-z_]+\\.[A-Za-z_.]+")},
                         {llvm::Regex("u?i(1|4|8|16|32|64)|b?f(16|32|64)|!tf_type\\.[a-z0-9]+")},
                         {llvm::Regex("([0-9]+|[?*])x")},
                         {llvm::Regex("[A-Za-z_.]+ = [^,{}%]+, ")},
                         {llvm::Regex("= (\\[[^][]*]|[^],{}%[]+)")},
                         {llvm::Regex("\"[^\"]*\"|'[^']*'|true|false")},
                         {llvm::Regex("-?[0-9]+\\.[0-9e+-]*")},
                         {llvm::Regex("[^\n]+\n")}};
  return random.among(kinds);
}

/// A type or a size often has to change everywhere for the text to stay consistent.
std::string replaced(StringRef text, ArrayRef<StringRef> pieces, StringRef chosen, StringRef with,
                     Random &random) {
  bool isEverywhere = random.oneIn(2);
  std::string result;
  const char *rest = text.begin();
  for (StringRef piece : pieces)
    if (isEverywhere ? piece == chosen : piece.begin() == chosen.begin())
      result.append(std::exchange(rest, piece.end()), piece.begin()).append(with);
  return result.append(rest, text.end());
}

} // namespace

void mutateText(std::string &text, Random &random) {
  static const Kind kIntegers{llvm::Regex("[ <x([]-?[0-9]+")};
  Kind &kind = anyKind(random);
  bool isInteger = random.oneIn(4);
  std::vector<StringRef> pieces = (isInteger ? kIntegers : kind).findIn(text);
  if (pieces.empty() || random.oneIn(20))
    return mutateBytes(text, random);

  StringRef chosen = random.among(pieces);
  std::string with;
  if (int64_t old = 0; isInteger) {
    chosen.drop_front().getAsInteger(10, old);
    with = chosen.front() + std::to_string(random.integer(old));
  } else if (!random.oneIn(6)) {
    with = random.among(pieces);
    if (random.oneIn(2))
      with = kind.memory.trade(with, random);
    if (random.oneIn(6))
      with += chosen;
  }
  text = replaced(text, pieces, chosen, with, random);
}

} // namespace skerry::fuzz
