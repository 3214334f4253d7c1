#include "shapes/einsum.h"

#include "support/error.h"
#include "support/text.h"

namespace skerry {

static Ints labelsOf(StringRef term, int64_t ellipsisRank) {
  Ints labels;
  while (!term.empty()) {
    if (term.consume_front("...")) {
      labels.append(axesBetween(-ellipsisRank, 0));
    } else {
      labels.push_back(static_cast<unsigned char>(term.front()));
      term = term.drop_front();
    }
  }
  return labels;
}

Expected<EinsumEquation> EinsumEquation::parse(StringRef text, ArrayRef<int64_t> inputRanks) {
  auto invalid = [&] { return fail("the equation {0} does not fit them", quote(text)); };
  std::string compact = text.str();
  llvm::erase(compact, ' ');
  auto [left, right] = StringRef(compact).split("->");
  SmallVector<StringRef, 2> terms;
  left.split(terms, ',');
  if (!text.contains("->") || terms.size() != inputRanks.size() || terms.size() > 2)
    return invalid();

  EinsumEquation equation;
  int64_t widestEllipsis = 0;
  for (auto [term, rank] : llvm::zip(terms, inputRanks)) {
    int64_t ellipsisRank = std::max<int64_t>(rank - std::ssize(labelsOf(term, 0)), 0);
    equation.inputs.push_back(labelsOf(term, ellipsisRank));
    if (std::ssize(equation.inputs.back()) != rank)
      return invalid();
    widestEllipsis = std::max(widestEllipsis, ellipsisRank);
  }
  equation.output = labelsOf(right, widestEllipsis);
  for (int64_t label : equation.output)
    if (llvm::count(equation.output, label) > 1 ||
        llvm::none_of(equation.inputs,
                      [&](const Ints &input) { return llvm::is_contained(input, label); }))
      return invalid();
  if (widestEllipsis > 0 && !right.contains("..."))
    return invalid();
  return equation;
}

} // namespace skerry
