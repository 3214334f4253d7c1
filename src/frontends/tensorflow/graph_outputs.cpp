#include "frontends/tensorflow/graph_outputs.h"

#include "dialects/tf_type/compatibility.h"
#include "dialects/tf_type/types.h"
#include "formats/wire.h"
#include "frontends/tensorflow/node_order.h"

namespace skerry {
namespace {

using formats::Edge;
using formats::Node;

/// Whether data from outside enters the graph at `node`.
bool isSource(const Node &node) {
  return isPlaceholder(node) || node.op.starts_with("IteratorGetNext") ||
         node.op.starts_with("QueueDequeue") || node.op.starts_with("Decode") ||
         node.op == "ReadFile";
}

bool isCheckpointOp(const Node &node) {
  return llvm::is_contained<StringRef>({"Save", "SaveV2", "SaveSlices", "Restore", "RestoreV2",
                                        "RestoreSlice", "MergeV2Checkpoints"},
                                       node.op);
}

bool isSummary(const Node &node) { return node.op.contains("Summary"); }

/// The type of `node`, with the variants for references folded in.
StringRef kindOf(const Node &node) {
  StringRef type = node.op;
  type.consume_front("Ref");
  return type == "_SwitchN" ? "Switch" : type;
}

class OutputFinder {
public:
  OutputFinder(ModuleImporter &importer, ArrayRef<InputChoice> inputs)
      : importer(importer), nodes(importer.graph.nodes()), users(nodes.all().size()) {
    SmallVector<const Node *> sources, savers;
    for (const InputChoice &input : inputs)
      if (const Node *node = nodes.find(Edge::parse(input.name).node))
        sources.push_back(node);
    for (const Node &node : nodes.all()) {
      if (isSource(node))
        sources.push_back(&node);
      if (isCheckpointOp(node) || callsSaver(node))
        savers.push_back(&node);
      for (StringRef input : node.inputs)
        if (const Node *source = nodes.find(Edge::parse(input).node, &node))
          users[nodes.positionOf(*source)].push_back(&node);
    }
    isReached = findDescendants(sources);
    servesCheckpoints = findDescendants(savers);
    for (const Node *saver : savers)
      servesCheckpoints[nodes.positionOf(*saver)] = true;
  }

  Expected<std::vector<std::string>> run() {
    std::vector<std::string> outputs = SKERRY_TRY(findEnds([](const Node *) { return false; }));
    if (!outputs.empty())
      return outputs;
    return findEnds([](const Node *user) { return isSummary(*user); });
  }

private:
  ArrayRef<const Node *> usersOf(const Node &node) const { return users[nodes.positionOf(node)]; }

  const Node *sourceOf(const Node &node, size_t input) const {
    return input < node.inputs.size() ? nodes.find(Edge::parse(node.inputs[input]).node, &node)
                                      : nullptr;
  }

  /// TF2 saves and restores in a function, which takes the checkpoint's name first.
  bool callsSaver(const Node &node) const {
    const Node *name = node.op == "StatefulPartitionedCall" ? sourceOf(node, 0) : nullptr;
    if (!name || !isStringPlaceholder(*name))
      return false;
    std::optional<formats::Function> callee =
        llvm::expectedToOptional(importer.graph.readFunction(node.functionAttr("f")));
    return callee && llvm::any_of(callee->body.all(), isCheckpointOp);
  }

  std::vector<bool> findDescendants(SmallVector<const Node *> pending) const {
    std::vector<bool> isFound(users.size());
    while (!pending.empty())
      for (const Node *user : usersOf(*pending.pop_back_val()))
        if (!isFound[nodes.positionOf(*user)]) {
          isFound[nodes.positionOf(*user)] = true;
          pending.push_back(user);
        }
    return isFound;
  }

  /// The `LoopCond` that steers the Switch `node`; null for the Switch of a conditional.
  const Node *findLoopOfSwitch(const Node *node) const {
    const Node *predicate = node ? sourceOf(*node, 1) : nullptr;
    return predicate && predicate->op == "LoopCond" ? predicate : nullptr;
  }

  /// 1 if `node` leads into a TF1 conditional or loop, and -1 if it leads out of one.
  int findChangeOfDepth(const Node &node) const {
    StringRef kind = kindOf(node);
    if (kind == "Enter" || (kind == "Switch" && !findLoopOfSwitch(&node)))
      return 1;
    auto closesLoop = [&](size_t input) {
      const Node *source = sourceOf(node, input);
      return source && isBackEdge(*source);
    };
    return kind == "Exit" ||
                   (kind == "Merge" && llvm::none_of(llvm::seq(node.inputs.size()), closesLoop))
               ? -1
               : 0;
  }

  /// Leaves the ends that are outside all TF1 conditionals and loops.
  Error keepOutermost(std::vector<const Node *> &ends) const {
    if (llvm::none_of(nodes.all(), [](const Node &node) { return kindOf(node) == "Switch"; }))
      return Error::success();
    auto names = llvm::map_to_vector(ends, std::mem_fn(&Node::name));
    auto isMissing = [&](Edge edge) { return !nodes.find(edge.node); };
    DenseMap<const Node *, int> depths; // of each node's results
    for (const Node *node : SKERRY_TRY(orderNodes(nodes, names, isMissing))) {
      int depth = 0;
      for (size_t input : llvm::seq(node->inputs.size()))
        depth = std::max(depth, depths.lookup(sourceOf(*node, input)));
      depths[node] = depth + findChangeOfDepth(*node);
    }
    llvm::erase_if(ends, [&](const Node *end) { return depths.lookup(end) > 0; });
    return Error::success();
  }

  /// The loop that `node` gives a result of, or null. `tf.while_loop` copies each result of a
  /// While.
  const Node *findLoopOfResult(const Node &node) const {
    if (kindOf(node) == "Exit")
      return findLoopOfSwitch(sourceOf(node, 0));
    const Node *source = node.op == "Identity" ? sourceOf(node, 0) : nullptr;
    return source && (source->op == "While" || source->op == "StatelessWhile") ? source : nullptr;
  }

  /// If one result of a loop is in use, the others only served the loop.
  void dropLoopState(std::vector<const Node *> &ends) const {
    DenseSet<const Node *> usedLoops;
    for (const Node &node : nodes.all())
      if (const Node *loop = findLoopOfResult(node);
          loop && !llvm::all_of(llvm::make_pointee_range(usersOf(node)), isSummary))
        usedLoops.insert(loop);
    llvm::erase_if(ends,
                   [&](const Node *end) { return usedLoops.contains(findLoopOfResult(*end)); });
  }

  void addResults(const Node &node, std::vector<std::string> &outputs) const {
    std::optional<NodeParts> parts = llvm::expectedToOptional(importer.nodes.import(node));
    if (!parts || !parts->spec) // importing it will tell more
      return outputs.push_back(node.name.str());
    // A batch norm's further results serve training, and a Merge's tells its branch.
    bool hasOneOutput = node.op.starts_with("FusedBatchNorm") || kindOf(node) == "Merge";
    for (auto [index, type] : llvm::enumerate(parts->resultTypes)) {
      bool isState =
          isRefType(type) || toDType(type) == DType::Resource || toDType(type) == DType::Variant;
      if (!isState && (index == 0 || !hasOneOutput))
        outputs.push_back(index == 0 ? node.name.str() : formatted("{0}:{1}", node.name, index));
    }
  }

  Expected<std::vector<std::string>> findEnds(function_ref<bool(const Node *)> isIgnoredUser) {
    std::vector<const Node *> ends;
    for (auto [position, node] : llvm::enumerate(nodes.all()))
      if (isReached[position] && !servesCheckpoints[position] && !isSummary(node) &&
          llvm::all_of(users[position], isIgnoredUser))
        ends.push_back(&node);
    SKERRY_TRY(keepOutermost(ends));
    dropLoopState(ends);
    std::vector<std::string> outputs;
    for (const Node *end : ends)
      addResults(*end, outputs);
    return outputs;
  }

  ModuleImporter &importer;
  const formats::NodeList &nodes;
  std::vector<SmallVector<const Node *, 2>> users; // these three go by a node's position
  std::vector<bool> isReached, servesCheckpoints;
};

} // namespace

bool isStringPlaceholder(const Node &node) {
  return node.op.starts_with("Placeholder") &&
         formats::WireReader().parse<proto::AttrValue>(node.attr("dtype")).type() ==
             proto::DT_STRING;
}

Expected<std::vector<std::string>> findOutputs(ModuleImporter &importer,
                                               ArrayRef<InputChoice> inputs) {
  return OutputFinder(importer, inputs).run();
}

} // namespace skerry
