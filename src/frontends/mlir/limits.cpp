#include "frontends/mlir/limits.h"

#include "dialects/diagnostics.h"
#include "dialects/tf_type/constants.h"
#include "dialects/tf_type/types.h"
#include "frontends/repeat_budget.h"

#include "llvm/ADT/StringExtras.h"

namespace skerry {

namespace {

constexpr size_t kDeepest = 1000;
constexpr size_t kMostAliasGrowth = size_t{16} << 20;

class NestingScanner {
public:
  explicit NestingScanner(StringRef text) : text(text), rest(text) {}

  Error scan() {
    while (!rest.empty()) {
      size_t before = rest.size();
      step();
      current.size += before - rest.size();
      if (current.depth > kDeepest)
        return fail("{0}: it nests more than {1} deep", line(), kDeepest);
      if (!defined.empty() && current.size > text.size() + kMostAliasGrowth)
        return fail("{0}: this alias stands for far more text than the file holds", line());
    }
    return Error::success();
  }

private:
  /// Of a piece of text with its aliases spelled out.
  struct Extent {
    size_t depth = 0, size = 0;
  };

  size_t line() const { return text.drop_back(rest.size()).count('\n') + 1; }

  void step() {

    if (rest.starts_with("//"))
      rest = rest.substr(rest.find('\n'));
    else if (rest.front() == '"')
      skipString();
    else if (rest.front() == '#' || rest.front() == '!')
      takeAlias();
    else if (!rest.consume_front("->") && !rest.consume_front(">=") && !rest.consume_front("<="))
      takeCharacter();
  }

  void takeCharacter() {
    char c = rest.front();
    rest = rest.drop_front();
    if (c == '(' || c == '[' || c == '{' || c == '<')
      current.depth = std::max(current.depth, ++depth);
    else if ((c == ')' || c == ']' || c == '}' || c == '>') && depth > 0)
      --depth;
    else if (c == '\n' && depth == 0 && !defined.empty())
      aliases[std::exchange(defined, "")] = current;
  }

  /// Weights are strings, so this is where the bytes are.
  void skipString() {
    for (bool isEscaped = true; isEscaped && !rest.empty();) {
      StringRef inside = rest.drop_front().split('"').first;
      isEscaped = (inside.size() - inside.rtrim('\\').size()) % 2 == 1;
      rest = rest.substr(inside.size() + (isEscaped ? 1 : 2));
    }
  }

  void takeAlias() {
    StringRef tail = rest.drop_front().drop_while(
        [](char c) { return llvm::isAlnum(c) || StringRef("_$.-").contains(c); });
    StringRef name = rest.drop_back(tail.size());
    rest = tail;
    if (depth == 0 && tail.ltrim().starts_with("=")) {
      if (!defined.empty())
        aliases[defined] = current;
      rest = tail.ltrim().drop_front().ltrim();
      defined = name;
      current = {};
      return;
    }
    Extent used = aliases.lookup(name);
    current = {std::max(current.depth, depth + used.depth), current.size + used.size};
  }

  StringRef text, rest;
  size_t depth = 0;
  StringRef defined; // the alias whose definition is being read
  Extent current;
  DenseMap<StringRef, Extent> aliases;
};

bool isImpossible(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  return tensor && (tensor.getRank() > kMaxRank ||
                    !checkedElementCount(
                        Shape(llvm::make_filter_range(tensor.getShape(), ShapedType::isStatic))));
}

Error checkOp(Operation *op, RepeatBudget &repeats) {
  SmallVector<Type> types(op->getResultTypes());
  for (Region &region : op->getRegions())
    llvm::append_range(types, region.getArgumentTypes());
  if (llvm::any_of(types, isImpossible))
    return fail("a tensor has more than {0} axes, or is impossibly large\nCorrect its type.",
                kMaxRank);
  for (NamedAttribute attr : op->getAttrDictionary())
    if (isa<SplatElementsAttr, tf_type::TensorProtoAttr>(attr.getValue()))
      if (std::optional<Tensor> tensor = toTensor(attr.getValue()))
        SKERRY_TRY(repeats.charge(*tensor, 0));
  return Error::success();
}

} // namespace

Error checkNesting(StringRef text) { return NestingScanner(text).scan(); }

Error checkTensorSizes(ModuleOp module) {
  RepeatBudget repeats;
  return captureDiagnostics(module.getContext(), [&] {
    return failure(module
                       .walk([&](Operation *op) -> WalkResult {
                         Error error = checkOp(op, repeats);
                         return error ? report(op, std::move(error)) : success();
                       })
                       .wasInterrupted());
  });
}

} // namespace skerry
