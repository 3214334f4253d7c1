#include "backends/tensorflow/export/graph_def.h"

#include "backends/tensorflow/export/function_library.h"
#include "backends/tensorflow/export/graph_nodes.h"
#include "dialects/tf_saved_model/ops.h"
#include "formats/graph.h"

namespace skerry {

static Error exportMain(FuncOp main, const GraphStyle &style, proto::GraphDef &graph) {
  tf_executor::GraphOp body = SKERRY_TRY(getExportableGraph(main));
  NodeExporter nodes(*graph.mutable_node(), style, /*isInFunction=*/false);
  Builder builder(main);

  // The ports take their names first.
  auto given = tf_saved_model::TensorNames::of(main);
  UniqueNames distinct;
  auto namePort = [&](ArrayRef<StringRef> names, size_t index) {
    std::string name = distinct.claim(legalizeNodeName(
        index < names.size() ? formats::Edge::parse(names[index]).node : main.getName(), style));
    nodes.names.reserve(name);
    return name;
  };
  auto inputs = llvm::map_to_vector(llvm::seq(main.getNumArguments()),
                                    [&](unsigned index) { return namePort(given.inputs, index); });
  auto outputs = llvm::map_to_vector(llvm::seq(main.getNumResults()), [&](unsigned index) {
    return namePort(given.outputs, index);
  });

  auto addPort = [&](StringRef name, size_t index, Value value, DictionaryAttr attrs,
                     bool isInput) -> Error {
    NamedAttrList described = describePort(attrs, isInput ? value.getType() : Type());
    described.set("T", TypeAttr::get(value.getType()));
    described.set("index", builder.getI64IntegerAttr(static_cast<int64_t>(index)));
    std::string source = nodes.edges.lookup(value);
    proto::NodeDef *node = SKERRY_TRY(nodes.addNode(name, isInput ? "_Arg" : "_Retval",
                                                    isInput ? ArrayRef<std::string>() : source,
                                                    described.getDictionary(builder.getContext())));
    if (auto device = attrs ? attrs.getAs<StringAttr>("tf.device") : nullptr)
      node->set_device(device.str());
    return Error::success();
  };
  for (auto [index, name, argument] : llvm::enumerate(inputs, main.getArguments())) {
    SKERRY_TRY(addPort(name, index, argument, main.getArgAttrDict(index), /*isInput=*/true));
    nodes.edges[argument] = name;
  }
  SKERRY_TRY(nodes.exportNodes(body));
  for (auto [index, name] : llvm::enumerate(outputs))
    SKERRY_TRY(addPort(name, index, body.getBody()->getTerminator()->getOperand(index),
                       main.getResultAttrDict(index), /*isInput=*/false));
  return Error::success();
}

Expected<proto::GraphDef> exportFunctionGraph(ModuleOp module, FunctionGraphOptions options) {
  SymbolTable symbols(module);
  auto nameOf = [&](StringRef symbol) {
    Operation *function = options.usesOriginalNames ? symbols.lookup(symbol) : nullptr;
    auto original =
        function ? function->getAttrOfType<StringAttr>("tf._original_func_name") : nullptr;
    return (original ? original.strref() : symbol).str();
  };
  GraphStyle style{nameOf};
  auto main = symbols.lookup<FuncOp>("main");
  if (!main)
    return fail("it has no function to start from\nName one @main.");

  proto::GraphDef graph;
  if (!options.putsMainInLibrary)
    SKERRY_TRY(exportMain(main, style, graph));
  SKERRY_TRY(
      exportLibrary(module, options.putsMainInLibrary ? ArrayRef<FuncOp>() : main, style, graph));
  return graph;
}

} // namespace skerry
