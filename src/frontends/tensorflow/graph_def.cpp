// Imports a GraphDef as a model. A bare graph does not say what its inputs and outputs are, so the
// user does, or we find them.
#include "dialects/tf_saved_model/ops.h"
#include "frontends/import.h"
#include "frontends/tensorflow/graph_outputs.h"
#include "frontends/tensorflow/inner_tensors.h"
#include "frontends/tensorflow/module_importer.h"
#include "frontends/tensorflow/node_order.h"
#include "frontends/tensorflow/ports.h"
#include "support/spelling.h"
#include "support/text.h"

#include "llvm/ADT/DenseSet.h"

namespace skerry {

using formats::Edge;
using formats::Node;

static std::vector<std::string> namesWhere(const formats::Graph &graph,
                                           function_ref<bool(const Node &)> test) {
  std::vector<std::string> names;
  for (const Node &node : graph.nodes().all())
    if (test(node))
      names.push_back(node.name.str());
  return names;
}

static bool isTopLevel(const formats::Graph &graph, StringRef name) {
  Edge edge = Edge::parse(name);
  return graph.nodes().find(edge.node) && !edge.isControl && edge.output.empty();
}

static Error refuseTensorName(const formats::Graph &graph, StringRef name, StringRef flag,
                              ArrayRef<std::string> likelyNames) {
  auto names = llvm::map_to_vector(graph.nodes().all(), std::mem_fn(&formats::Node::name));
  return fail("the graph has no tensor {0}{1}\nLikely names for {2}: {3}.", quote(name),
              suggest(Edge::parse(name).node, names), flag, quoteAll(likelyNames));
}

/// Each name in `selection` must be that of a top-level tensor, or one for which `isInner` holds.
static Error checkTensorNames(ModuleImporter &importer, const Selection &selection,
                              function_ref<bool(StringRef)> isInner) {
  const formats::Graph &graph = importer.graph;
  for (const InputChoice &input : selection.inputs)
    if (!isTopLevel(graph, input.name) && !isInner(input.name))
      return refuseTensorName(graph, input.name, "--input", namesWhere(graph, isPlaceholder));
  for (StringRef output : selection.outputs)
    if (!isTopLevel(graph, output) && !isInner(output))
      return refuseTensorName(graph, output, "--output", SKERRY_TRY(findOutputs(importer, {})));
  return Error::success();
}

/// The inputs that the user named, and then the placeholders that the outputs still need.
static Expected<std::vector<InputChoice>>
findInputs(const formats::Graph &graph, const Selection &selection, ArrayRef<std::string> outputs) {
  std::vector<InputChoice> inputs = selection.inputs;
  llvm::DenseSet<std::pair<StringRef, unsigned>> fed;
  for (const InputChoice &input : selection.inputs)
    fed.insert({Edge::parse(input.name).node, Edge::parse(input.name).index});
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

/// Adds the graph's own outputs to `selection`. If no placeholder leads to any, those that have a
/// default become inputs.
static Error addOwnOutputs(ModuleImporter &importer, Selection &selection) {
  std::vector<std::string> ends = SKERRY_TRY(findOutputs(importer, selection.inputs));
  if (ends.empty() && selection.inputs.empty() && selection.outputs.empty()) {
    for (const Node &node : importer.graph.nodes().all())
      if (node.op == "PlaceholderWithDefault" && !isStringPlaceholder(node)) // as a saver has
        selection.inputs.push_back({node.name.str()});
    ends = SKERRY_TRY(findOutputs(importer, selection.inputs));
  }
  llvm::StringSet<> given(llvm::from_range, selection.outputs);
  llvm::append_range(selection.outputs, llvm::make_filter_range(ends, [&](StringRef end) {
                       return !given.contains(end);
                     }));
  return Error::success();
}

/// Moves the names that are not of top-level tensors from `selection` to the result.
static InnerCut takeInnerCut(const formats::Graph &graph, Selection &selection) {
  auto isInner = [&](StringRef name) { return !isTopLevel(graph, name); };
  InnerCut cut = InnerCut::select(selection, isInner, isInner);
  llvm::erase_if(selection.inputs, [&](const InputChoice &input) { return isInner(input.name); });
  llvm::erase_if(selection.outputs, isInner);
  return cut;
}

/// The passes drop the initializer of an unused resource table, but not of a legacy table. A legacy
/// table is known to be unused if no cut has its node, and no other node can share its name.
static bool fillsNeededTable(const ModuleImporter &importer, const Node &node) {
  if (!node.op.starts_with("InitializeTable") && node.op != "LookupTableImportV2")
    return false;
  if (node.op.ends_with("V2") || node.inputs.empty())
    return true;
  const Node *table = importer.graph.nodes().find(Edge::parse(node.inputs.front()).node);
  return !table || importer.hasImported(*table) || importer.sharedNameOf(*table) != table->name;
}

/// `selection` has only top-level tensors, and all outputs.
static Expected<OwningOpRef<ModuleOp>> importTopLevel(ModuleImporter &importer,
                                                      const Selection &selection) {
  const formats::Graph &graph = importer.graph;
  GraphCut cut{.fetches = selection.outputs};
  if (cut.fetches.empty())
    return fail("no output depends on a placeholder\nName the tensors with --input and --output.");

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

  // A frozen graph expects its caller to initialize its tables first.
  std::vector<std::string> fillers =
      namesWhere(graph, [&](const Node &node) { return fillsNeededTable(importer, node); });
  if (!fillers.empty())
    tf_saved_model::exportInitializer(
        SKERRY_TRY(importer.importCut("init_all_tables", {.targets = fillers})));
  return importer.finish();
}

static Expected<ImportedModel> importGraph(MLIRContext &context, const formats::Graph &graph,
                                           const Selection &selection) {
  if (!selection.tags.empty() ||
      llvm::any_of(selection.signatures, [](StringRef key) { return key != "serving_default"; }))
    return fail(
        "a GraphDef has no tags or signatures\nChoose a part of it with --input and --output.");
  if (graph.nodes().all().empty())
    return fail("it has no nodes\nCopy or export the model again.");
  ModuleImporter importer(&context, graph);
  if (graph.functionNames().empty())
    SKERRY_TRY(checkTensorNames(importer, selection, [](StringRef) { return false; }));

  ImportedModel model;
  Selection topLevel = selection;
  model.innerCut = takeInnerCut(graph, topLevel);
  if (topLevel.outputs.empty() || !model.innerCut.outputs.empty())
    SKERRY_TRY(addOwnOutputs(importer, topLevel));
  model.module = SKERRY_TRY(importTopLevel(importer, topLevel));
  SKERRY_TRY(checkTensorNames(importer, selection,
                              [&](StringRef name) { return hasNodeFor(*model.module, name); }));
  return model;
}

Expected<ImportedModel> importGraphDef(MLIRContext &context, StringRef path,
                                       const Selection &selection) {
  std::future<MLIRContext *> loaded = startLoadingDialects(context);
  formats::Graph graph = SKERRY_TRY(formats::Graph::open(path));
  return at(path, importGraph(*loaded.get(), graph, selection));
}

} // namespace skerry
