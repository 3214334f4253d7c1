#include "frontends/tensorflow/module_importer.h"

#include "dialects/tf/ops.h"
#include "dialects/tf_executor/ops.h"
#include "dialects/tf_saved_model/ops.h"
#include "dialects/tf_type/compatibility.h"
#include "formats/wire.h"
#include "frontends/tensorflow/body_importer.h"
#include "support/text.h"

namespace skerry {

using formats::Edge;
using formats::Node;

static MLIRContext *withDialects(MLIRContext *context) {
  context->loadDialect<func::FuncDialect, tf::TfDialect, tf_executor::TfExecutorDialect,
                       tf_saved_model::TfSavedModelDialect>();
  return context;
}

std::future<MLIRContext *> startLoadingDialects(MLIRContext &context) {
  return std::async(std::launch::async, withDialects, &context);
}

ModuleImporter::ModuleImporter(MLIRContext *context, const formats::Graph &graph,
                               GraphImportOptions options)
    : context(withDialects(context)), graph(graph), options(options),
      attributes(context, graph.file(), [this](StringRef name) { return importFunction(name); }),
      nodes(context, graph, attributes, options),
      module(ModuleOp::create(UnknownLoc::get(context))),
      importedNodes(graph.nodes().all().size()) {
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

std::string ModuleImporter::sharedNameOf(const Node &resource, StringRef function) const {
  formats::WireReader wire;
  StringRef given = wire.field(resource.attr("shared_name"), proto::AttrValue::kSFieldNumber);
  if (!given.empty() && !(namesVariablesByNode && function.empty()))
    return given.str();
  // A table with no name is its node's alone, and another function may have a node of that name.
  bool isPrivate = !function.empty() && resource.op.contains("HashTable") &&
                   !wire.parse<proto::AttrValue>(resource.attr("use_node_name_sharing")).b();
  return isPrivate ? formatted("{0}@{1}", resource.name, function) : resource.name.str();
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
  auto kept = llvm::to_vector_of<StringRef>(cut.kept);
  Body body{graph.nodes(), "", names.inputs, names.outputs, names.controlOutputs, kept, cut.firsts};
  for (const Node *node : SKERRY_TRY(importBody(*this, function, body)))
    importedNodes[graph.nodes().positionOf(*node)] = true;
  return function;
}

Expected<Type> ModuleImporter::importArgumentAttrs(Type type, ArrayRef<formats::NodeAttr> attrs,
                                                   NamedAttrList &annotations) {
  for (auto [name, serialized] : attrs)
    if (Attribute value =
            name.starts_with("_") ? SKERRY_TRY(attributes.import(serialized)) : Attribute())
      annotations.set(("tf." + name).str(), value);
  auto takeFirst = [&](StringRef name) {
    auto list = dyn_cast_if_present<ArrayAttr>(annotations.erase(name));
    return list && !list.empty() ? list[0] : Attribute();
  };
  if (auto shape = dyn_cast_if_present<tf_type::ShapeAttr>(takeFirst("tf._output_shapes")))
    type = makeTensorType(shape.getShape(), getElementTypeOrSelf(type));
  auto dtype = dyn_cast_if_present<TypeAttr>(takeFirst("tf._handle_dtypes"));
  auto shape = dyn_cast_if_present<tf_type::ShapeAttr>(takeFirst("tf._handle_shapes"));
  if (dtype && shape && toDType(type) == DType::Resource)
    type = withSubtypes(type, makeTensorType(shape.getShape(), dtype.getValue()));
  return type;
}

Error ModuleImporter::annotate(FuncOp function, StringRef name, const formats::Function &source) {
  Builder builder(context);
  for (auto [attrName, value] : source.attrs)
    // The others are stale shapes, and the names of gradient functions, which nothing here calls.
    if (options.keepsEverything ||
        (attrName != "_input_shapes" && !attrName.ends_with("ward_function_name")))
      if (Attribute attr = SKERRY_TRY(attributes.importAnnotation(
              value, [&](StringRef other) { return graph.hasFunction(other); })))
        function->setAttr(("tf." + attrName).str(), attr);
  if (!options.keepsEverything)
    return Error::success();

  if (StringRef gradient = graph.gradientOf(name); !gradient.empty())
    function->setAttr("tf.gradient", FlatSymbolRefAttr::get(importFunction(gradient)));
  SmallVector<Type> types(function.getArgumentTypes());
  if (auto shapes = function->getAttrOfType<ArrayAttr>("tf._input_shapes"))
    for (auto [type, attr] : llvm::zip(types, shapes))
      if (auto shape = dyn_cast<tf_type::ShapeAttr>(attr))
        type = makeTensorType(shape.getShape(), getElementTypeOrSelf(type));
  SmallVector<NamedAttrList> annotations(types.size());
  for (auto [position, attr] : source.argumentAttrs)
    if (position < types.size() && attr.name != "_output_shapes")
      types[position] =
          SKERRY_TRY(importArgumentAttrs(types[position], attr, annotations[position]));
  for (auto [position, id] : source.resourceIds)
    if (position < types.size())
      annotations[position].set("tf._resource_arg_unique_id", builder.getI64IntegerAttr(id));
  function.setType(builder.getFunctionType(types, function.getResultTypes()));
  function.setAllArgAttrs(llvm::map_to_vector(
      annotations, [&](const NamedAttrList &list) { return list.getDictionary(context); }));
  return Error::success();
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
  SKERRY_TRY(at("function " + quote(name), annotate(function, name, source)));

  SmallVector<StringRef> arguments;
  for (const proto::OpDef::ArgDef &arg : source.signature.input_arg())
    arguments.push_back(arg.name());
  // TensorFlow runs a function's stateful nodes even if nothing waits for them.
  SmallVector<StringRef> targets = source.controlResults, kept;
  for (const Node &node : source.body.all())
    if (options.keepsEverything)
      kept.push_back(node.name);
    else if (const OpSpec *spec = nodes.findSpec(node.op);
             spec && spec->has(OpSpec::Stateful) && !spec->has(OpSpec::Removable))
      targets.push_back(node.name);
  return importBody(*this, function, {source.body, name, arguments, source.results, targets, kept})
      .takeError();
}

Expected<OwningOpRef<ModuleOp>> ModuleImporter::finish() {
  if (options.keepsEverything)
    for (StringRef name : graph.functionNames())
      importFunction(name);
  for (; !pendingFunctions.empty(); pendingFunctions.pop_front())
    SKERRY_TRY(importLibraryFunction(pendingFunctions.front(),
                                     symbolOfFunction[pendingFunctions.front()]));
  return std::move(module);
}

} // namespace skerry
