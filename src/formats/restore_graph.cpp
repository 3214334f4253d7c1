#include "formats/restore_graph.h"

#include "formats/tensor_proto.h"
#include "formats/wire.h"
#include "support/error.h"

#include "llvm/ADT/DenseSet.h"

namespace skerry::formats {
namespace {

/// The nodes of the graph or of one function, with the variables that its arguments stand for.
struct Scope {
  explicit Scope(const NodeList &nodes) : nodes(nodes) {}

  const NodeList &nodes;
  DenseMap<StringRef, const Node *> arguments;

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

  const Node *variableAt(const Node &node, size_t input) const {
    StringRef name = sourceOf(node, input).node;
    const Node *source = nodes.find(name);
    return source && isVariable(*source) ? source : arguments.lookup(name);
  }
};

class RestoreTracer {
public:
  explicit RestoreTracer(const Graph &graph) : graph(graph) {}

  Error traceNode(const Scope &scope, const Node &node) {
    if (node.op == "AssignVariableOp" || node.op == "Assign")
      traceAssignment(scope, node);
    else if (node.op == "StatefulPartitionedCall" || node.op == "PartitionedCall")
      return traceCall(scope, node);
    return Error::success();
  }

  std::vector<SavedVariable> found;

private:
  Error traceCall(const Scope &scope, const Node &call) {
    StringRef callee = wire.field(wire.field(call.attr("f"), proto::AttrValue::kFuncFieldNumber),
                                  proto::NameAttrList::kNameFieldNumber);
    constexpr int kDeepest = 16;
    if (depth == kDeepest || !tracedFunctions.insert(callee).second)
      return Error::success();
    Function function = SKERRY_TRY(graph.readFunction(callee));
    Scope inner(function.body);
    for (auto [position, argument] : llvm::enumerate(function.signature.input_arg()))
      inner.arguments[argument.name()] = scope.variableAt(call, position);
    ++depth;
    for (const Node &node : function.body.all())
      SKERRY_TRY(traceNode(inner, node));
    --depth;
    return Error::success();
  }

  void traceAssignment(const Scope &scope, const Node &assignment) {
    const Node *variable = scope.variableAt(assignment, 0);
    Edge value = scope.sourceOf(assignment, 1);
    const Node *restore = scope.nodes.find(value.node);
    if (!variable || !restore || restore->op != "RestoreV2")
      return;
    std::optional<StringRef> key = stringAt(scope, scope.sourceOf(*restore, 1), value.index);
    std::optional<StringRef> slice = stringAt(scope, scope.sourceOf(*restore, 2), value.index);
    if (key && slice)
      found.push_back({variable, *key, *slice});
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
  llvm::DenseSet<StringRef> tracedFunctions;
  DenseMap<const char *, std::optional<Tensor>> stringLists; // by the node's place in the file
};

} // namespace

bool isVariable(const Node &node) {
  return node.op == "VarHandleOp" || node.op == "VariableV2" || node.op == "Variable";
}

Expected<std::vector<SavedVariable>> findSavedVariables(const Graph &graph, StringRef restoreOp) {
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
