#include "frontends/tensorflow/whole_graph.h"

#include "dialects/tf_saved_model/ops.h"
#include "dialects/tf_type/types.h"
#include "formats/wire.h"
#include "frontends/tensorflow/node_order.h"
#include "support/text.h"

#include "llvm/ADT/StringSet.h"

#include <map>

namespace skerry {

namespace {

using formats::Edge;
using formats::Node;

class WholeGraphImporter {
public:
  WholeGraphImporter(MLIRContext &context, const formats::Graph &graph,
                     const WholeGraphOptions &options)
      : importer(&context, graph, {true, options.trustsRecordedShapes}), options(options) {}

  Expected<OwningOpRef<ModuleOp>> run() {
    SKERRY_TRY(options.isFunction ? findFunctionPorts() : findNamedPorts());
    cut.targets = options.controlOutputs;
    if (llvm::StringSet<>(llvm::from_range, cut.targets).size() != cut.targets.size())
      return fail("a control output is named twice\nName each once.");
    for (const Node &node : importer.graph.nodes().all()) {
      if (!options.prunes && !replaced.contains(&node))
        cut.kept.push_back(node.name.str());
      if (isBackEdge(node))
        cut.firsts.push_back(node.name);
    }

    FuncOp function = SKERRY_TRY(importer.importCut("main", cut));
    auto toDictionaries = [&](ArrayRef<NamedAttrList> lists) {
      return llvm::map_to_vector(
          lists, [&](const NamedAttrList &list) { return list.getDictionary(importer.context); });
    };
    function.setAllArgAttrs(toDictionaries(argumentAttrs));
    if (options.isFunction) {
      function.setAllResultAttrs(toDictionaries(resultAttrs));
      auto names = tf_saved_model::TensorNames::of(function);
      names.outputs = resultNames;
      names.attachTo(function);
    } else if (cut.feeds.empty() && cut.fetches.empty() && cut.targets.empty()) {
      function->removeAttr(tf_saved_model::kEntryFunction);
    }
    return importer.finish();
  }

private:
  NamedAttrList placementOf(const Node &node) const {
    NamedAttrList attrs;
    if (!node.device.empty())
      attrs.set("tf.device", StringAttr::get(importer.context, node.device));
    return attrs;
  }

  /// The element type that a node states in the attribute `name`.
  Expected<Type> statedType(const Node &node, StringRef name) {
    Attribute stated = SKERRY_TRY(importer.attributes.import(node.attr(name)));
    if (auto list = dyn_cast_if_present<ArrayAttr>(stated); list && list.size() == 1)
      stated = list[0];
    if (auto type = dyn_cast_if_present<TypeAttr>(stated))
      return type.getValue();
    return fail("node {0} does not state its type\nAdd the attribute '{1}'.", quote(node.name),
                name);
  }

  Error findNamedPorts() {
    for (const auto &[tensor, shape, given] : options.inputs) {
      const Node *node = importer.graph.nodes().find(Edge::parse(tensor).node);
      if (!node)
        return fail("the graph has no tensor {0}\nName an input that it has.", quote(tensor));
      const OpSpec *spec = importer.nodes.findSpec(node->op);
      Type element = given;
      if (!element)
        element = spec ? SKERRY_TRY(importer.typeOf(tensor)).getElementType()
                       : SKERRY_TRY(statedType(*node, "output_types"));
      cut.feeds.push_back({tensor, makeTensorType(shape, element)});
      argumentAttrs.push_back(placementOf(*node));
      if (!spec || (spec->results.size() == 1 && !spec->results.front().isVariadic()))
        replaced.insert(node);
    }
    cut.fetches = options.outputs;
    return Error::success();
  }

  /// The nodes of the type `op`, by their attribute `index`.
  Expected<std::vector<const Node *>> findNumbered(StringRef op) {
    std::map<int64_t, const Node *> found;
    size_t count = 0;
    for (const Node &node : importer.graph.nodes().all()) {
      if (node.op != op)
        continue;
      found[formats::WireReader().parse<proto::AttrValue>(node.attr("index")).i()] = &node;
      replaced.insert(&node);
      ++count;
    }
    if (count > 0 && (found.size() != count || found.begin()->first != 0 ||
                      std::cmp_not_equal(found.rbegin()->first + 1, count)))
      return fail("the nodes {0} are not numbered 0, 1, 2, ...\nCorrect their attribute 'index'.",
                  op);
    auto nodes = llvm::make_second_range(found);
    return std::vector<const Node *>(nodes.begin(), nodes.end());
  }

  Error findFunctionPorts() {
    for (const Node *node : SKERRY_TRY(findNumbered("_Arg"))) {
      Type type = UnrankedTensorType::get(SKERRY_TRY(statedType(*node, "T")));
      type = SKERRY_TRY(importer.importArgumentAttrs(
          type, node->attrs, argumentAttrs.emplace_back(placementOf(*node))));
      cut.feeds.push_back({node->name.str(), cast<TensorType>(type)});
    }
    for (const Node *node : SKERRY_TRY(findNumbered("_Retval"))) {
      if (node->inputs.empty() || Edge::parse(node->inputs.front()).isControl)
        return fail("node {0} has no input\nGive it the value to return.", quote(node->name));
      Type type = UnrankedTensorType::get(SKERRY_TRY(statedType(*node, "T")));
      SKERRY_TRY(importer.importArgumentAttrs(type, node->attrs,
                                              resultAttrs.emplace_back(placementOf(*node))));
      cut.fetches.push_back(node->inputs.front().str());
      cut.firsts.push_back(node->inputs.front());
      resultNames.push_back(node->name);
    }
    return Error::success();
  }

  ModuleImporter importer;
  const WholeGraphOptions &options;
  GraphCut cut;
  DenseSet<const Node *> replaced; // by arguments and results
  SmallVector<NamedAttrList> argumentAttrs, resultAttrs;
  SmallVector<StringRef> resultNames;
};

} // namespace

Expected<OwningOpRef<ModuleOp>> importWholeGraph(MLIRContext &context, const formats::Graph &graph,
                                                 const WholeGraphOptions &options) {
  return WholeGraphImporter(context, graph, options).run();
}

} // namespace skerry
