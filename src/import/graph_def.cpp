// A bare graph does not say what its inputs and outputs are, so the user does, or we find them.
#include "dialects/tf_saved_model/ops.h"
#include "import/import.h"
#include "import/module_importer.h"
#include "import/node_order.h"
#include "import/ports.h"
#include "support/spelling.h"
#include "support/text.h"

#include "llvm/ADT/DenseSet.h"

namespace skerry {

using formats::Edge;
using formats::Node;

static bool isPlaceholder(const Node &node) {
  return node.op == "Placeholder" || node.op == "PlaceholderV2";
}

static std::vector<std::string> namesWhere(const formats::Graph &graph,
                                           function_ref<bool(const Node &)> test) {
  std::vector<std::string> names;
  for (const Node &node : graph.nodes().all())
    if (test(node))
      names.push_back(node.name.str());
  return names;
}

/// The nodes that an input reaches and that no node reads, in the order of the file.
static std::vector<const Node *> findEnds(const formats::NodeList &nodes,
                                          const Selection &selection) {
  std::vector<SmallVector<uint32_t, 2>> users(nodes.all().size());
  SmallVector<size_t> pending;
  for (const InputChoice &input : selection.inputs)
    if (const Node *node = nodes.find(Edge::parse(input.name).node))
      pending.push_back(nodes.positionOf(*node));
  for (auto [position, node] : llvm::enumerate(nodes.all())) {
    if (isPlaceholder(node))
      pending.push_back(position);
    for (StringRef input : node.inputs)
      if (const Node *source = nodes.find(Edge::parse(input).node, &node))
        users[nodes.positionOf(*source)].push_back(position);
  }
  std::vector<bool> isReached(users.size());
  while (!pending.empty())
    for (uint32_t user : users[pending.pop_back_val()])
      if (!isReached[user]) {
        isReached[user] = true;
        pending.push_back(user);
      }
  std::vector<const Node *> ends;
  for (auto [position, node] : llvm::enumerate(nodes.all()))
    if (isReached[position] && users[position].empty())
      ends.push_back(&node);
  return ends;
}

/// The outputs are the ends of the graph, bookkeeping aside.
static std::vector<std::string> findOutputs(ModuleImporter &importer, const Selection &selection) {
  std::vector<std::string> outputs;
  std::vector<const Node *> ends = findEnds(importer.graph.nodes(), selection);
  for (const Node &node : llvm::make_pointee_range(ends)) {
    const OpSpec *spec = importer.nodes.findSpec(node.op);
    if (node.op.contains("Summary") || node.op == "Exit" || node.op == "Switch" ||
        (spec && (spec->results.empty() || spec->results[0].isRef)))
      continue;
    outputs.push_back(node.name.str());
    // A batch norm's further results serve training.
    if (!node.op.starts_with("FusedBatchNorm"))
      if (auto parts = llvm::expectedToOptional(importer.nodes.import(node)))
        for (size_t index = 1; index < parts->resultTypes.size(); ++index)
          outputs.push_back(formatted("{0}:{1}", node.name, index));
  }
  return outputs;
}

static Error checkTensorName(const formats::Graph &graph, StringRef name, StringRef flag,
                             function_ref<std::vector<std::string>()> likelyNames) {
  if (Edge edge = Edge::parse(name);
      graph.nodes().find(edge.node) && !edge.isControl && edge.output.empty())
    return Error::success();
  auto names = llvm::map_to_vector(graph.nodes().all(), std::mem_fn(&formats::Node::name));
  return fail("the graph has no tensor {0}{1}\nLikely names for {2}: {3}.", quote(name),
              suggest(Edge::parse(name).node, names), flag, quoteAll(likelyNames()));
}

/// The inputs that the user named, and then the placeholders that the outputs still need.
static Expected<std::vector<InputChoice>>
findInputs(const formats::Graph &graph, const Selection &selection, ArrayRef<std::string> outputs) {
  std::vector<InputChoice> inputs = selection.inputs;
  llvm::DenseSet<std::pair<StringRef, unsigned>> fed;
  for (const InputChoice &input : selection.inputs) {
    SKERRY_TRY(checkTensorName(graph, input.name, "--input",
                               [&] { return namesWhere(graph, isPlaceholder); }));
    fed.insert({Edge::parse(input.name).node, Edge::parse(input.name).index});
  }
  if (llvm::all_of(graph.nodes().all(), [&](const Node &node) {
        return !isPlaceholder(node) || fed.contains({node.name, 0});
      }))
    return inputs;
  std::vector<const Node *> needed =
      SKERRY_TRY(orderNodes(graph.nodes(), llvm::to_vector_of<StringRef>(outputs),
                            [&](Edge edge) { return fed.contains({edge.node, edge.index}); }));
  llvm::sort(needed); // into the order of the file
  for (const Node *node : needed)
    if (isPlaceholder(*node))
      inputs.push_back({node->name.str(), std::nullopt});
  return inputs;
}

static Expected<OwningOpRef<ModuleOp>>
importGraph(MLIRContext &context, const formats::Graph &graph, const Selection &selection) {
  if (!selection.tags.empty() ||
      llvm::any_of(selection.signatures, [](StringRef key) { return key != "serving_default"; }))
    return fail(
        "a GraphDef has no tags or signatures\nChoose a part of it with --input and --output.");
  if (graph.nodes().all().empty())
    return fail("it has no nodes\nCopy or export the model again.");
  ModuleImporter importer(&context, graph);
  GraphCut cut;
  cut.fetches = selection.outputs.empty() ? findOutputs(importer, selection) : selection.outputs;
  if (cut.fetches.empty())
    return fail("no output depends on a placeholder\nName the tensors with --input and --output.");
  for (StringRef output : cut.fetches)
    SKERRY_TRY(
        checkTensorName(graph, output, "--output", [&] { return findOutputs(importer, {}); }));

  std::vector<std::string> keys;
  for (const auto &[name, shape, constant] :
       SKERRY_TRY(findInputs(graph, selection, cut.fetches))) {
    cut.feeds.push_back(
        {name, SKERRY_TRY(applyShape(name, SKERRY_TRY(importer.typeOf(name)), shape))});
    keys.push_back(name);
  }
  FuncOp function = SKERRY_TRY(importer.importCut("main", cut));
  tf_saved_model::exportFunction(function, "serving_default", keys, cut.fetches);
  SKERRY_TRY(pinInputs(function, selection.inputs));

  // Whoever runs a frozen graph is expected to fill its tables first.
  std::vector<std::string> fillers = namesWhere(graph, [](const Node &node) {
    return node.op.starts_with("InitializeTable") || node.op == "LookupTableImportV2";
  });
  if (!fillers.empty())
    tf_saved_model::exportInitializer(
        SKERRY_TRY(importer.importCut("init_all_tables", {.targets = fillers})));
  return importer.finish();
}

Expected<ImportedModel> importGraphDef(MLIRContext &context, StringRef path,
                                       const Selection &selection) {
  formats::Graph graph = SKERRY_TRY(formats::Graph::open(path));
  return ImportedModel{SKERRY_TRY(at(path, importGraph(context, graph, selection)))};
}

} // namespace skerry
