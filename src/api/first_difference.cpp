#include "api/first_difference.h"

#include "dialects/node_names.h"
#include "dialects/tfl/model_attributes.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"

namespace skerry {

namespace {

StringRef nameOf(Value value) {
  return tfl::findTensorName(value).value_or(getNodeName(value.getLoc()));
}

class Pairing {
public:
  Pairing(const Trace &reference, const Trace &candidate, Tolerance tolerance)
      : reference(reference), candidate(candidate), tolerance(tolerance) {
    for (Value value : llvm::make_first_range(reference))
      for (StringRef name : llvm::split(nameOf(value), ';'))
        if (!name.empty() && isa<OpResult>(value))
          nodes[name].push_back(value);
  }

  struct Match {
    Value node;
    Difference difference;
  };

  /// Among the nodes of its name that have as many elements, one that `value` equals, or else the
  /// last, which is the one that a fused tensor stands for.
  std::optional<Match> findMatch(Value value) const {
    const auto *actual = candidate.find(value);
    if (actual == candidate.end())
      return std::nullopt;
    std::optional<Match> best;
    for (Value node : findNamesakes(value)) {
      const Tensor &expected = reference.find(node)->second;
      if (expected.dtype() != actual->second.dtype() || expected.count() != actual->second.count())
        continue;
      Difference difference =
          Difference::between(expected, actual->second.reshaped(expected.shape()));
      if (tolerance.allows(difference))
        return Match{node, difference};
      if (!best || reference.find(node) > reference.find(best->node))
        best = {node, difference};
    }
    return best;
  }

  /// A fused tensor has the names of all its nodes, and a number at the end makes a name unique.
  SmallVector<Value> findNamesakes(Value value) const {
    SmallVector<Value> found;
    for (StringRef name : llvm::split(nameOf(value), ';')) {
      while (!name.empty() && !findNodes(name) &&
             (llvm::isDigit(name.back()) || name.back() == ':'))
        name = name.drop_back();
      if (const SmallVector<Value, 1> *values = findNodes(name))
        found.append(*values);
    }
    return found;
  }

private:
  /// TensorFlow's converter puts the names of inlined calls in front.
  const SmallVector<Value, 1> *findNodes(StringRef name) const {
    for (; !name.empty(); name = name.split('/').second)
      if (auto found = nodes.find(name); found != nodes.end())
        return &found->second;
    return nullptr;
  }

  const Trace &reference, &candidate;
  Tolerance tolerance;
  llvm::StringMap<SmallVector<Value, 1>> nodes;
};

} // namespace

std::optional<FirstDifference> findFirstDifference(const Trace &reference, const Trace &candidate,
                                                   ArrayRef<Value> wrongOutputs,
                                                   Tolerance tolerance) {
  Pairing pairing(reference, candidate, tolerance);

  // Walks back from the outputs, but not through a tensor that is right. So the steps on the way to
  // a right one, which may share its name, get no blame.
  llvm::SetVector<Value> suspects(llvm::from_range, wrongOutputs);
  DenseMap<Value, Pairing::Match> wrong;
  for (size_t next = 0; next < suspects.size(); ++next) {
    Value value = suspects[next];
    std::optional<Pairing::Match> match = pairing.findMatch(value);
    if (match && tolerance.allows(match->difference))
      continue;
    if (match)
      wrong.try_emplace(value, *match);
    if (Operation *op = value.getDefiningOp())
      op->walk([&](Operation *inner) { suspects.insert_range(inner->getOperands()); });
  }

  for (Value value : llvm::make_first_range(candidate)) {
    if (auto found = wrong.find(value); found != wrong.end() && isa<OpResult>(value)) {
      Location place = found->second.node.getLoc();
      return FirstDifference{nameOf(found->second.node).str(), getNodeOpType(place).str(),
                             value.getDefiningOp()->getName().getStringRef().str(),
                             tolerance.errorOf(found->second.difference)};
    }
  }
  return std::nullopt;
}

} // namespace skerry
