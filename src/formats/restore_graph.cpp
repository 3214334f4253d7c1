#include "formats/restore_graph.h"

#include "formats/tensor_proto.h"
#include "formats/wire.h"
#include "support/error.h"

#include "llvm/ADT/DenseSet.h"

namespace skerry::formats {
namespace {

/// What a value of the restore graph stands for: a top-level tensor, a saved one, or neither.
struct Origin {
  Edge topLevel;
  std::optional<StringRef> key;
  StringRef slice;
};

/// The nodes of the graph or of one function.
struct Scope {
  explicit Scope(const NodeList &nodes) : nodes(nodes) {}

  const NodeList &nodes;
  DenseMap<StringRef, Origin> arguments;

  /// The edge that `node` has as `input`, seen through `Identity` nodes.
  Edge sourceOf(const Node &node, size_t input) const {
    Edge edge = Edge::parse(input < node.inputs.size() ? node.inputs[input] : "");
    for (size_t steps = 0; steps < nodes.all().size(); ++steps) { // bounded, in case of a cycle
      const Node *source = nodes.find(edge.node);
      if (!source || source->op != "Identity" || source->inputs.empty())
        break;
      edge = Edge::parse(source->inputs.front());
    }
    return edge;
  }
};

class RestoreTracer {
public:
  explicit RestoreTracer(const Graph &graph) : graph(graph) {}

  Error traceNode(const Scope &scope, const Node &node) {
    if (node.op == "StatefulPartitionedCall" || node.op == "PartitionedCall")
      return traceCall(scope, node);
    traceUse(scope, node);
    return Error::success();
  }

  SavedState found;

private:
  Origin findOrigin(const Scope &scope, const Node &node, size_t input) {
    Edge edge = scope.sourceOf(node, input);
    const Node *source = scope.nodes.find(edge.node);
    if (!source)
      return scope.arguments.lookup(edge.node);
    if (source->op != "RestoreV2")
      return {&scope.nodes == &graph.nodes() ? edge : Edge()};
    std::optional<StringRef> slice = stringAt(scope, scope.sourceOf(*source, 2), edge.index);
    return slice ? Origin{{}, stringAt(scope, scope.sourceOf(*source, 1), edge.index), *slice}
                 : Origin();
  }

  Error traceCall(const Scope &scope, const Node &call) {
    // A function is traced at each call, and calls of calls can be exponentially many.
    constexpr int kDeepest = 16;
    constexpr size_t kMostRepeatedBytes = size_t{16} << 20;
    StringRef callee = call.functionAttr("f");
    bool isRepeated = !tracedFunctions.insert(callee).second;
    if (depth == kDeepest || (isRepeated && repeatedBytes > kMostRepeatedBytes))
      return Error::success();
    Function function = SKERRY_TRY(graph.readFunction(callee));
    if (isRepeated)
      repeatedBytes += graph.sizeOfFunction(callee);
    Scope inner(function.body);
    for (auto [position, argument] : llvm::enumerate(function.signature.input_arg()))
      inner.arguments[argument.name()] = findOrigin(scope, call, position);
    ++depth;
    for (const Node &node : function.body.all())
      SKERRY_TRY(traceNode(inner, node));
    --depth;
    return Error::success();
  }

  /// Notes `node` if it gets a handle and then tensors from the checkpoint.
  void traceUse(const Scope &scope, const Node &node) {
    Edge handle = findOrigin(scope, node, 0).topLevel;
    const Node *owner = handle.node.empty() ? nullptr : graph.nodes().find(handle.node);
    if (!owner)
      return;
    SavedResource resource{handle, node.op};
    for (size_t input = 1; input < node.inputs.size() && !node.inputs[input].starts_with("^");
         ++input) {
      Origin saved = findOrigin(scope, node, input);
      if (!saved.key)
        continue;
      if (isVariable(*owner) && (node.op == "AssignVariableOp" || node.op == "Assign"))
        return found.variables.push_back({owner, *saved.key, saved.slice});
      resource.keys.push_back(*saved.key);
    }
    if (!resource.keys.empty())
      found.resources.push_back(std::move(resource));
  }

  /// Element `index` of the constant list of strings at `edge`.
  std::optional<StringRef> stringAt(const Scope &scope, Edge edge, size_t index) {
    const Node *node = scope.nodes.find(edge.node);
    if (!node || node->op != "Const")
      return std::nullopt;
    auto [list, isNew] = stringLists.try_emplace(node->name.begin());
    if (isNew)
      list->second = llvm::expectedToOptional(readTensorProto(
          wire.field(node->attr("value"), proto::AttrValue::kTensorFieldNumber), graph.file()));
    const std::optional<Tensor> &strings = list->second;
    if (!strings || strings->dtype() != DType::String ||
        std::cmp_greater_equal(index, strings->count()))
      return std::nullopt;
    StringRef scratch;
    StringRef bytes = strings->storage()->read(
        index * sizeof(StringRef), {reinterpret_cast<char *>(&scratch), sizeof(scratch)});
    return *reinterpret_cast<const StringRef *>(bytes.begin());
  }

  const Graph &graph;
  WireReader wire;
  int depth = 0;
  size_t repeatedBytes = 0;
  llvm::DenseSet<StringRef> tracedFunctions;
  DenseMap<const char *, std::optional<Tensor>> stringLists; // by the node's place in the file
};

} // namespace

bool isVariable(const Node &node) {
  return node.op == "VarHandleOp" || node.op == "VariableV2" || node.op == "Variable";
}

Expected<SavedState> findSavedState(const Graph &graph, StringRef restoreOp) {
  RestoreTracer tracer(graph);
  Scope scope(graph.nodes());
  std::vector<bool> visited(graph.nodes().all().size());
  for (SmallVector<StringRef> pending = {restoreOp}; !pending.empty();) {
    const Node *node = graph.nodes().find(Edge::parse(pending.pop_back_val()).node);
    if (!node || visited[graph.nodes().positionOf(*node)])
      continue;
    visited[graph.nodes().positionOf(*node)] = true;
    SKERRY_TRY(tracer.traceNode(scope, *node));
    pending.append(node->inputs);
  }
  return std::move(tracer.found);
}

} // namespace skerry::formats
