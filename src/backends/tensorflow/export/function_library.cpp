#include "backends/tensorflow/export/function_library.h"

#include "backends/tensorflow/export/graph_nodes.h"
#include "dialects/tf/ops.h"
#include "dialects/tf_saved_model/ops.h"
#include "dialects/tf_type/compatibility.h"
#include "support/text.h"

#include "llvm/ADT/SetVector.h"

namespace skerry {

constexpr StringRef kGradient = "tf.gradient", kIsStateful = "tf.signature.is_stateful";

/// The attributes with the prefix "tf.", without it.
static NamedAttrList getAnnotations(DictionaryAttr attrs) {
  NamedAttrList annotations;
  for (NamedAttribute attr : attrs ? attrs.getValue() : ArrayRef<NamedAttribute>())
    if (StringRef name = attr.getName(); name.consume_front("tf."))
      annotations.append(name, attr.getValue());
  return annotations;
}

NamedAttrList describePort(DictionaryAttr attrs, Type type) {
  NamedAttrList described;
  for (NamedAttribute attr : getAnnotations(attrs))
    if (attr.getName().strref().starts_with("_"))
      described.push_back(attr);
  if (!type)
    return described;
  MLIRContext *context = type.getContext();
  if (isa<RankedTensorType>(type))
    described.set("_output_shapes", getShapesAttr(context, type));
  if (SmallVector<Type> held(getSubtypes(type));
      !held.empty() && toDType(type) == DType::Resource) {
    described.set("_handle_dtypes", Builder(context).getTypeArrayAttr(held));
    described.set("_handle_shapes", getShapesAttr(context, held));
  }
  return described;
}

static Error exportArguments(FuncOp function, const GraphStyle &style,
                             proto::FunctionDef &exported) {
  for (auto [index, type] : llvm::enumerate(function.getArgumentTypes())) {
    NamedAttrList attrs = describePort(function.getArgAttrDict(index), type);
    if (auto id = dyn_cast_if_present<IntegerAttr>(attrs.get("_resource_arg_unique_id"))) {
      proto::FunctionDef::IdEntry &entry = *exported.add_resource_arg_unique_id();
      entry.set_key(index);
      entry.set_value(id.getValue().getLimitedValue());
    }
    if (attrs.empty())
      continue;
    proto::FunctionDef::ArgAttrsEntry &entry = *exported.add_arg_attr();
    entry.set_key(index);
    SKERRY_TRY(exportAttrs(attrs.getDictionary(function.getContext()),
                           *entry.mutable_value()->mutable_attr(), style.functionNames));
  }
  return Error::success();
}

/// TensorFlow may fold or merge the calls of a function that does not say so.
static bool isStateful(FuncOp function) {
  auto stopAtState = [](Operation *op) {
    auto known = dyn_cast<TableOp>(op);
    return WalkResult(failure(known && known.getSpec().has(OpSpec::Stateful) &&
                              !known.get<bool>("is_stateless") && !isa<tf::PartitionedCallOp>(op)));
  };
  return function->hasAttr(kIsStateful) || function.walk(stopAtState).wasInterrupted();
}

static Error exportFunction(FuncOp function, const GraphStyle &style,
                            proto::FunctionDef &exported) {
  tf_executor::GraphOp graph = SKERRY_TRY(getExportableGraph(function));
  proto::OpDef &signature = *exported.mutable_signature();
  signature.set_name(style.functionNames(function.getName()));
  signature.set_is_stateful(isStateful(function));
  NodeExporter nodes(*exported.mutable_node_def(), style, /*isInFunction=*/true);
  std::vector<std::string> ports = namePorts(signature.name(), function.getFunctionType());
  for (auto [index, port] : llvm::enumerate(ports)) {
    nodes.names.reserve(port);
    bool isInput = index < function.getNumArguments();
    proto::OpDef::ArgDef &arg = *(isInput ? signature.add_input_arg() : signature.add_output_arg());
    arg.set_name(port);
    arg.set_type(
        exportDataType(isInput ? function.getArgumentTypes()[index]
                               : function.getResultTypes()[index - function.getNumArguments()]));
    if (isInput)
      nodes.edges[function.getArgument(index)] = port;
  }
  SKERRY_TRY(nodes.exportNodes(graph));

  llvm::SetVector<Value> controls;
  for (auto [index, fetched] : llvm::enumerate(graph.getBody()->getTerminator()->getOperands())) {
    bool isControl = tf_executor::isControl(fetched);
    if (isControl && !controls.insert(fetched))
      continue;
    proto::FunctionDef::NameEntry &entry =
        *(isControl ? exported.add_control_ret() : exported.add_ret());
    entry.set_value(nodes.edges[fetched].substr(isControl));
    entry.set_key(isControl ? entry.value() : ports[function.getNumArguments() + index]);
    if (isControl)
      signature.add_control_output(entry.key());
  }

  NamedAttrList attrs = getAnnotations(function->getAttrDictionary());
  for (StringRef own : {kGradient, kIsStateful, StringRef(tf_saved_model::kEntryFunction),
                        StringRef("tf._original_func_name")})
    attrs.erase(own.drop_front(strlen("tf.")));
  SKERRY_TRY(exportAttrs(attrs.getDictionary(function.getContext()), *exported.mutable_attr(),
                         style.functionNames));
  return exportArguments(function, style, exported);
}

static llvm::SetVector<FuncOp> orderFunctions(ModuleOp module, ArrayRef<FuncOp> entries) {
  SymbolTable symbols(module);
  llvm::SetVector<FuncOp> order;
  DenseSet<FuncOp> opened;
  for (SmallVector<FuncOp> pending(entries); !pending.empty();) {
    FuncOp function = pending.back();
    if (!opened.insert(function).second) {
      order.insert(pending.pop_back_val());
      continue;
    }
    size_t first = pending.size();
    if (auto uses = SymbolTable::getSymbolUses(&function.getBody()))
      for (SymbolTable::SymbolUse use : *uses)
        if (auto callee = symbols.lookup<FuncOp>(use.getSymbolRef().getRootReference());
            callee && !opened.contains(callee))
          pending.push_back(callee);
    std::reverse(pending.begin() + first, pending.end());
  }
  order.insert_range(module.getOps<FuncOp>());
  order.remove_if([&](FuncOp function) { return llvm::is_contained(entries, function); });
  return order;
}

static void exportVersions(DictionaryAttr versions, proto::VersionDef &message) {
  auto numberOf = [](Attribute attr) {
    return isa_and_present<IntegerAttr>(attr)
               ? static_cast<int32_t>(cast<IntegerAttr>(attr).getValue().getLimitedValue())
               : 0;
  };
  message.set_producer(numberOf(versions.get("producer")));
  message.set_min_consumer(numberOf(versions.get("min_consumer")));
  if (auto bad = versions.getAs<ArrayAttr>("bad_consumers"))
    for (Attribute version : bad)
      message.add_bad_consumers(numberOf(version));
}

Error exportLibrary(ModuleOp module, ArrayRef<FuncOp> entries, const GraphStyle &style,
                    proto::GraphDef &graph) {
  if (auto versions = module->getAttrOfType<DictionaryAttr>("tf.versions"))
    exportVersions(versions, *graph.mutable_versions());
  proto::FunctionDefLibrary &library = *graph.mutable_library();
  for (FuncOp function : orderFunctions(module, entries)) {
    if (function.isExternal())
      continue;
    SKERRY_TRY(exportFunction(function, style, *library.add_function()));
    if (auto gradient = function->getAttrOfType<SymbolRefAttr>(kGradient)) {
      proto::FunctionDefLibrary::Gradient &entry = *library.add_gradient();
      entry.set_function_name(style.functionNames(function.getName()));
      entry.set_gradient_func(style.functionNames(gradient.getRootReference()));
    }
  }
  return Error::success();
}

} // namespace skerry
