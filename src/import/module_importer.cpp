#include "import/module_importer.h"

#include "dialects/tf/ops.h"
#include "dialects/tf_executor/ops.h"
#include "dialects/tf_saved_model/ops.h"
#include "formats/wire.h"
#include "import/body_importer.h"
#include "support/text.h"

namespace skerry {

using formats::Edge;
using formats::Node;

static MLIRContext *withDialects(MLIRContext *context) {
  context->loadDialect<func::FuncDialect, tf::TfDialect, tf_executor::TfExecutorDialect,
                       tf_saved_model::TfSavedModelDialect>();
  return context;
}

ModuleImporter::ModuleImporter(MLIRContext *context, const formats::Graph &graph)
    : context(withDialects(context)), graph(graph),
      attributes(context, graph.file(), [this](StringRef name) { return importFunction(name); }),
      nodes(context, graph, attributes), module(ModuleOp::create(UnknownLoc::get(context))) {
  Builder builder(context);
  const proto::VersionDef &versions = graph.versions();
  SmallVector<int32_t> badConsumers(versions.bad_consumers().begin(),
                                    versions.bad_consumers().end());
  (*module)->setAttr("tf.versions",
                     builder.getDictionaryAttr({
                         {"bad_consumers", builder.getI32ArrayAttr(badConsumers)},
                         {"min_consumer", builder.getI32IntegerAttr(versions.min_consumer())},
                         {"producer", builder.getI32IntegerAttr(versions.producer())},
                     }));
}

StringAttr ModuleImporter::claimSymbol(StringRef stem, bool isNumbered) {
  std::string symbol = isNumbered || stem.empty() ? (stem + "0").str() : stem.str();
  for (int number = 1; !symbols.insert(symbol).second; ++number)
    symbol = (stem + Twine(number)).str();
  return StringAttr::get(context, symbol);
}

StringAttr ModuleImporter::importFunction(StringRef name) {
  auto [entry, isNew] = symbolOfFunction.try_emplace(name);
  if (isNew) {
    entry->second = claimSymbol(name, /*isNumbered=*/true);
    pendingFunctions.push_back(entry->first());
  }
  return entry->second;
}

StringRef ModuleImporter::sharedNameOf(const Node &variable) const {
  StringRef given =
      formats::WireReader().field(variable.attr("shared_name"), proto::AttrValue::kSFieldNumber);
  bool isTopLevel = graph.nodes().find(variable.name) == &variable;
  return given.empty() || (namesVariablesByNode && isTopLevel) ? variable.name : given;
}

Expected<TensorType> ModuleImporter::typeOf(StringRef tensor) {
  Edge edge = Edge::parse(tensor);
  const Node *node = graph.nodes().find(edge.node);
  if (!node || edge.isControl || !edge.output.empty())
    return fail("the graph has no tensor {0}\nExport the model again.", quote(tensor));
  NodeParts parts = SKERRY_TRY(at("node " + quote(node->name), nodes.import(*node)));
  if (edge.index >= parts.resultTypes.size())
    return fail("node {0}: {1} has no output {2} of a known type\nName another tensor.",
                quote(node->name), printable(node->op), edge.index);
  auto type = cast<TensorType>(parts.resultTypes[edge.index]);
  if (auto ref = dyn_cast<tf_type::RefType>(type.getElementType()))
    return type.cloneWith(std::nullopt, toElementType(context, ref.getDtype()));
  return type;
}

Expected<FunctionType> ModuleImporter::typeOf(const formats::Function &function) {
  auto typesOf = [&](const auto &args) -> Expected<SmallVector<Type>> {
    SmallVector<Type> types;
    for (const proto::OpDef::ArgDef &arg : args) {
      if (arg.type() == proto::DT_INVALID || !arg.number_attr().empty())
        return fail("its argument {0} has no fixed type\nExport it as a concrete function.",
                    quote(arg.name()));
      types.push_back(UnrankedTensorType::get(SKERRY_TRY(attributes.importType(arg.type()))));
    }
    return types;
  };
  SmallVector<Type> inputs = SKERRY_TRY(typesOf(function.signature.input_arg()));
  return FunctionType::get(context, inputs, SKERRY_TRY(typesOf(function.signature.output_arg())));
}

Expected<FuncOp> ModuleImporter::importCut(StringRef name, const GraphCut &cut) {
  tf_saved_model::TensorNames names;
  SmallVector<Type> inputs;
  for (const Feed &feed : cut.feeds) {
    names.inputs.push_back(feed.tensor);
    inputs.push_back(feed.type);
  }
  llvm::append_range(names.outputs, cut.fetches);
  llvm::append_range(names.controlOutputs, cut.targets);

  auto function = FuncOp::create(UnknownLoc::get(context), claimSymbol(name, /*isNumbered=*/false),
                                 FunctionType::get(context, inputs, {}));
  module->push_back(function);
  names.attachTo(function);
  SKERRY_TRY(importBody(*this, function,
                        {graph.nodes(), "", names.inputs, names.outputs, names.controlOutputs}));
  return function;
}

Error ModuleImporter::importLibraryFunction(StringRef name, StringAttr symbol) {
  formats::Function source = SKERRY_TRY(graph.readFunction(name));
  FunctionType type = SKERRY_TRY(at("function " + quote(name), typeOf(source)));
  auto function = FuncOp::create(UnknownLoc::get(context), symbol, type);
  module->push_back(function);
  function.setPrivate();
  function->setAttr("tf._original_func_name", StringAttr::get(context, name));
  if (source.signature.is_stateful())
    function->setAttr("tf.signature.is_stateful", UnitAttr::get(context));
  for (auto [attrName, value] : source.attrs)
    // The others are stale shapes, and the names of gradient functions, which nothing here calls.
    if (attrName != "_input_shapes" && !attrName.ends_with("ward_function_name"))
      function->setAttr(("tf." + attrName).str(),
                        SKERRY_TRY(at("function " + quote(name), attributes.import(value))));

  SmallVector<StringRef> arguments;
  for (const proto::OpDef::ArgDef &arg : source.signature.input_arg())
    arguments.push_back(arg.name());
  // TensorFlow runs a function's stateful nodes even if nothing waits for them.
  SmallVector<StringRef> targets = source.controlResults;
  for (const Node &node : source.body.all())
    if (const OpSpec *spec = nodes.findSpec(node.op);
        spec && spec->has(OpSpec::Stateful) && !spec->has(OpSpec::Removable))
      targets.push_back(node.name);
  return importBody(*this, function, {source.body, name, arguments, source.results, targets});
}

Expected<OwningOpRef<ModuleOp>> ModuleImporter::finish() {
  for (; !pendingFunctions.empty(); pendingFunctions.pop_front())
    SKERRY_TRY(importLibraryFunction(pendingFunctions.front(),
                                     symbolOfFunction[pendingFunctions.front()]));
  return std::move(module);
}

} // namespace skerry
