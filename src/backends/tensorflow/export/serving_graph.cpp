#include "backends/tensorflow/export/serving_graph.h"

#include "backends/tensorflow/export/function_library.h"
#include "backends/tensorflow/export/graph_nodes.h"
#include "dialects/tf/ops.h"
#include "dialects/tf_saved_model/ops.h"
#include "dialects/tf_saved_model/signatures.h"
#include "formats/graph.h"
#include "support/text.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StringExtras.h"

#include <deque>

namespace skerry {

namespace {

using namespace tf_saved_model;
using formats::Edge;

/// A tensor that a caller feeds or fetches.
struct Port {
  std::string key, tensor;
  Value value;
  bool isRenamed = false;
  bool isOtherKey = false; // of the input before it
};

struct Ports {
  std::vector<Port> inputs, outputs;
};

/// The ports of `function`, with no tensors yet. One without a key goes by the name that it had in
/// its graph, or by its position.
Expected<Ports> listPorts(FuncOp function) {
  Operation *fetch = SKERRY_TRY(getExportableGraph(function)).getBody()->getTerminator();
  TensorNames given = TensorNames::of(function);
  auto choose = [](StringRef key, ArrayRef<StringRef> names, size_t index, StringRef stem) {
    return !key.empty()           ? key.str()
           : index < names.size() ? names[index].str()
                                  : formatted("{0}_{1}", stem, index);
  };
  Ports ports;
  for (auto [index, argument] : llvm::enumerate(function.getArguments())) {
    ports.inputs.push_back(
        {choose(getInputKey(function, index), given.inputs, index, "input"), "", argument});
    for (StringRef key : getOtherInputKeys(function, index))
      ports.inputs.push_back({.key = key.str(), .value = argument, .isOtherKey = true});
  }
  for (auto [index, value] : llvm::enumerate(tf_executor::getDataOperands(fetch)))
    ports.outputs.push_back(
        {choose(getOutputKey(function, index), given.outputs, index, "output"), "", value});
  return ports;
}

/// Reserves a tensor for each port. With a `prefix`, each gets a new name. Without, only those
/// whose keys cannot name a tensor do.
void nameTensors(Ports &ports, StringRef prefix, UniqueNames &names) {
  constexpr unsigned kHighestIndex = 1024;
  GraphStyle style{.isForLoading = true};
  auto all = llvm::concat<Port>(ports.inputs, ports.outputs);
  for (Port &port : all) {
    if (Edge edge = Edge::parse(port.key); prefix.empty() && !edge.isControl &&
                                           edge.output.empty() && edge.index <= kHighestIndex &&
                                           legalizeNodeName(edge.node, style) == edge.node) {
      port.tensor = formatted("{0}:{1}", edge.node, edge.index);
      names.reserve(edge.node);
    }
  }
  const Port *previous = nullptr;
  for (Port &port : all) {
    if (port.isOtherKey && !prefix.empty()) // a signature can say that they are one tensor
      port.tensor = previous->tensor;
    previous = &port;
    if (!port.tensor.empty())
      continue;
    port.tensor = names.claim(legalizeNodeName(prefix.str() + port.key, style)) + ":0";
    port.isRenamed = true;
  }
}

std::map<std::string, std::string> listRenamed(const Ports &ports) {
  std::map<std::string, std::string> renamed;
  for (const Port &port : llvm::concat<const Port>(ports.inputs, ports.outputs))
    if (port.isRenamed)
      renamed.emplace(port.key, port.tensor);
  return renamed;
}

class ServingGraph {
public:
  explicit ServingGraph(ModuleOp module, proto::GraphDef &graph)
      : module(module), graph(graph), builder(module), nodes(*graph.mutable_node(), style, false) {}

  Expected<Ports> namePorts(FuncOp function, StringRef prefix) {
    Ports ports = SKERRY_TRY(listPorts(function));
    nameTensors(ports, prefix, nodes.names);
    return ports;
  }

  /// Returns the control edges that say when `function` has run.
  Expected<std::vector<std::string>> addFunction(FuncOp function, const Ports &ports) {
    entries.push_back(function);
    tf_executor::GraphOp body = SKERRY_TRY(getExportableGraph(function));
    llvm::MapVector<StringRef, std::vector<const Port *>> byNode; // and then by output
    for (const Port &port : llvm::concat<const Port>(ports.inputs, ports.outputs)) {
      Edge edge = Edge::parse(port.tensor);
      std::vector<const Port *> &slots = byNode[edge.node];
      slots.resize(std::max<size_t>(slots.size(), edge.index + 1));
      if (slots[edge.index] && slots[edge.index]->value != port.value)
        return fail("two of its inputs and outputs would be the tensor {0}\nWrite a SavedModel, "
                    "which keeps their keys apart.",
                    quote(port.tensor));
      slots[edge.index] = slots[edge.index] ? slots[edge.index] : &port;
    }

    DenseSet<StringRef> placeholders;
    for (const Port &input : ports.inputs) {
      StringRef node = Edge::parse(input.tensor).node;
      if (input.isOtherKey) { // a copy of the key before it, so that either can be fed
        if (!placeholders.contains(node))
          sourceOf[&input] = std::exchange(nodes.edges[input.value], input.tensor);
        continue;
      }
      bool isAlone = byNode[node].size() == 1 && placeholders.insert(node).second;
      std::string name = isAlone ? node.str() : nodes.names.claim((node + "/input").str());
      SKERRY_TRY(nodes.addNode(
          name, "Placeholder", {},
          builder.getDictionaryAttr(
              {{"dtype", TypeAttr::get(input.value.getType())},
               {"shape", getShapesAttr(module.getContext(), input.value.getType())[0]}})));
      sourceOf[&input] = name;
      nodes.edges[input.value] = isAlone ? name : input.tensor;
    }
    SKERRY_TRY(nodes.exportNodes(body));

    std::vector<std::string> controls;
    for (Value fetched : llvm::make_filter_range(body.getBody()->getTerminator()->getOperands(),
                                                 tf_executor::isControl))
      controls.push_back(nodes.edges[fetched]);
    for (const auto &[node, slots] : byNode)
      if (!placeholders.contains(node))
        SKERRY_TRY(addCopy(node, slots, controls));
    return controls;
  }

  /// Adds a node that runs after `controls`, and returns its name.
  Expected<std::string> addGroup(StringRef stem, ArrayRef<std::string> controls) {
    return SKERRY_TRY(nodes.addNode(nodes.names.claim(stem), "NoOp", controls, nullptr))->name();
  }

  /// The tensor of each constant in `function` that is the path of an asset.
  void findAssets(FuncOp function, proto::MetaGraphDef &meta) {
    function.walk([&](tf::ConstOp constant) {
      std::optional<Tensor> value = findConstant(constant.getResult());
      StringRef path = value && value->rank() == 0 && value->dtype() == DType::String
                           ? value->values<StringRef>().front()
                           : "";
      if (!path.consume_front("assets/"))
        return;
      proto::AssetFileDef &asset = *meta.add_asset_file_def();
      asset.set_filename(path.str());
      asset.mutable_tensor_info()->set_name(nodes.edges[constant->getParentOp()->getResult(0)] +
                                            ":0");
    });
  }

  Error finish() {
    SKERRY_TRY(exportLibrary(module, entries, style, graph));
    graph.mutable_versions()->set_producer(
        std::max(graph.versions().producer(), formats::kFirstWithScalarPlaceholders));
    return Error::success();
  }

private:
  /// A node whose outputs are `slots`. An input among them is there to be fed.
  Error addCopy(StringRef name, ArrayRef<const Port *> slots, ArrayRef<std::string> controls) {
    const Port *filler = *llvm::find_if(slots, [](const Port *port) { return port != nullptr; });
    std::vector<std::string> inputs;
    SmallVector<Type> types;
    bool hasOutput = false;
    for (const Port *slot : slots) {
      const Port *port = slot ? slot : filler;
      hasOutput |= !sourceOf.contains(port);
      inputs.push_back(sourceOf.lookup_or(port, nodes.edges.lookup(port->value)));
      types.push_back(port->value.getType());
    }
    if (hasOutput)
      llvm::append_range(inputs, controls);
    Attribute type = types.size() == 1 ? Attribute(TypeAttr::get(types.front()))
                                       : builder.getTypeArrayAttr(types);
    return nodes
        .addNode(name, types.size() == 1 ? "Identity" : "IdentityN", inputs,
                 builder.getDictionaryAttr({{"T", type}}))
        .takeError();
  }

  /// TensorFlow wants a function's name to be an identifier.
  static std::string nameFunction(StringRef symbol) {
    std::string name =
        symbol.empty() || llvm::isAlpha(symbol.front()) || symbol.front() == '_' ? "" : "f";
    for (char letter : symbol)
      name += llvm::isAlnum(letter) || letter == '_' ? std::string(1, letter)
                                                     : "_" + llvm::toHex(StringRef(&letter, 1));
    return name;
  }

  ModuleOp module;
  proto::GraphDef &graph;
  Builder builder;
  GraphStyle style{nameFunction, /*isForLoading=*/true};
  NodeExporter nodes;
  SmallVector<FuncOp> entries;
  DenseMap<const Port *, std::string> sourceOf; // the placeholder of each input
};

void describe(ArrayRef<Port> ports,
              google::protobuf::RepeatedPtrField<proto::SignatureDef::PortEntry> &entries) {
  for (const Port &port : ports) {
    proto::SignatureDef::PortEntry &entry = *entries.Add();
    entry.set_key(port.key);
    entry.mutable_value()->set_name(port.tensor);
    entry.mutable_value()->set_dtype(exportDataType(port.value.getType()));
    exportShape(findShape(port.value), *entry.mutable_value()->mutable_tensor_shape());
  }
}

} // namespace

Expected<FrozenGraph> exportFrozenGraph(ModuleOp module) {
  std::vector<FuncOp> signatures = findSignatures(module);
  if (signatures.size() != 1)
    return fail("a GraphDef holds one signature, and there are {0}\nChoose one with --signature, "
                "or write a SavedModel.",
                signatures.size());
  FrozenGraph frozen;
  ServingGraph serving(module, frozen.graph);
  Ports ports = SKERRY_TRY(serving.namePorts(signatures.front(), ""));
  SKERRY_TRY(serving.addFunction(signatures.front(), ports));
  SKERRY_TRY(serving.finish());
  frozen.renamedPorts = listRenamed(ports);
  return frozen;
}

std::map<std::string, std::string> findRenamedPorts(ArrayRef<std::string> keys) {
  Ports ports;
  for (const std::string &key : keys)
    ports.inputs.push_back({key});
  UniqueNames names(NodeExporter::kNameSeparator);
  nameTensors(ports, "", names);
  return listRenamed(ports);
}

Expected<proto::SavedModel> exportSavedModel(ModuleOp module) {
  proto::SavedModel model;
  model.set_saved_model_schema_version(1);
  proto::MetaGraphDef &meta = *model.add_meta_graphs();
  meta.mutable_meta_info_def()->add_tags("serve");
  meta.mutable_meta_info_def()->set_stripped_default_attrs(true);
  ServingGraph serving(module, *meta.mutable_graph_def());

  std::deque<Ports> allPorts;
  for (FuncOp function : findSignatures(module)) {
    SmallVector<StringRef> keys = isExported(function) ? getExportedNames(function)
                                                       : SmallVector<StringRef>{"serving_default"};
    const Ports &ports =
        allPorts.emplace_back(SKERRY_TRY(serving.namePorts(function, (keys.front() + "_").str())));
    SKERRY_TRY(serving.addFunction(function, ports));
    for (StringRef key : keys) {
      proto::SignatureEntry &entry = *meta.add_signature_def();
      entry.set_key(key.str());
      entry.mutable_value()->set_method_name("tensorflow/serving/predict");
      describe(ports.inputs, *entry.mutable_value()->mutable_inputs());
      describe(ports.outputs, *entry.mutable_value()->mutable_outputs());
    }
  }

  SmallVector<FuncOp> initializers(llvm::make_filter_range(module.getOps<FuncOp>(), isInitializer));
  if (initializers.size() > 1)
    return fail("it has several initializers, and a SavedModel has one init op\nJoin them into one "
                "function.");
  for (FuncOp initializer : initializers) {
    std::string name =
        SKERRY_TRY(serving.addGroup("init", SKERRY_TRY(serving.addFunction(initializer, {}))));
    serving.findAssets(initializer, meta);
    proto::CollectionEntry &collection = *meta.add_collection_def();
    collection.set_key("saved_model_main_op");
    collection.mutable_value()->mutable_node_list()->add_value(name);
  }
  SKERRY_TRY(serving.finish());
  return model;
}

} // namespace skerry
