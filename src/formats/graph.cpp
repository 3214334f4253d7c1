#include "formats/graph.h"

#include "formats/proto_file.h"
#include "formats/wire.h"
#include "support/error.h"
#include "support/text.h"

namespace skerry::formats {

using proto::FunctionDef;
using proto::GraphDef;
using proto::NodeDef;

Edge Edge::parse(StringRef text) {
  Edge edge;
  edge.isControl = text.consume_front("^");
  // `StringRef::split` compares strings where characters would do, which shows in large graphs.
  size_t first = text.find(':'), last = first == StringRef::npos ? first : text.rfind(':');
  if (last != StringRef::npos && !text.substr(last + 1).getAsInteger(10, edge.index))
    text = text.take_front(last);
  edge.node = text.take_front(first);
  edge.output = text.substr(edge.node.size() + 1);
  return edge;
}

StringRef Node::attr(StringRef attrName) const {
  const NodeAttr *found =
      llvm::find_if(attrs, [&](NodeAttr attr) { return attr.name == attrName; });
  return found == attrs.end() ? "" : found->value;
}

StringRef Node::functionAttr(StringRef attrName) const {
  WireReader wire;
  return wire.field(wire.field(attr(attrName), proto::AttrValue::kFuncFieldNumber),
                    proto::NameAttrList::kNameFieldNumber);
}

Expected<NodeList> NodeList::create(std::vector<Node> nodes) {
  NodeList list;
  list.nodes = std::move(nodes);
  list.positions.reserve(list.nodes.size());
  for (auto [position, node] : llvm::enumerate(list.nodes))
    if (!list.positions.try_emplace(llvm::CachedHashStringRef(node.name), position).second)
      return fail("two nodes are named {0}\nExport the model again.", quote(node.name));
  return list;
}

const Node *NodeList::find(StringRef name, const Node *user) const {
  constexpr size_t kNearby = 3;
  for (const Node &node : all().take_front(user ? positionOf(*user) : 0).take_back(kNearby))
    if (node.name == name)
      return &node;
  auto found = positions.find(llvm::CachedHashStringRef(name));
  return found == positions.end() ? nullptr : &nodes[found->second];
}

static NodeAttr readAttr(WireReader &wire, StringRef message) {
  auto [name, value] = wire.entry(message);
  return {name, value};
}

static Node readNode(WireReader &wire, StringRef message) {
  Node node;
  wire.forEachField(message, [&](const WireField &field) {
    if (field.number == NodeDef::kNameFieldNumber)
      node.name = field.payload;
    else if (field.number == NodeDef::kOpFieldNumber)
      node.op = field.payload;
    else if (field.number == NodeDef::kInputFieldNumber)
      node.inputs.push_back(field.payload);
    else if (field.number == NodeDef::kDeviceFieldNumber)
      node.device = field.payload;
    else if (field.number == NodeDef::kAttrFieldNumber)
      node.attrs.push_back(readAttr(wire, field.payload));
  });
  return node;
}

/// Nodes are large, so growing their list step by step would cost more than counting them.
static std::vector<Node> reserveNodes(StringRef message, int fieldNumber) {
  size_t count = 0;
  WireReader().forEachField(
      message, [&](const WireField &field) { count += field.number == fieldNumber ? 1 : 0; });
  std::vector<Node> nodes;
  nodes.reserve(count);
  return nodes;
}

static void readArgumentAttrs(WireReader &wire, StringRef entry, Function &function) {
  unsigned position =
      wire.parse<proto::FunctionDef::IdEntry>(entry).key(); // which skips the other kind of value
  wire.forEachField(wire.field(entry, FunctionDef::ArgAttrsEntry::kValueFieldNumber),
                    [&](const WireField &attr) {
                      function.argumentAttrs.emplace_back(position, readAttr(wire, attr.payload));
                    });
}

static void readResourceId(WireReader &wire, StringRef entry, Function &function) {
  auto id = wire.parse<FunctionDef::IdEntry>(entry);
  function.resourceIds.emplace_back(id.key(), id.value());
}

Expected<Graph> Graph::open(StringRef path) {
  InputFile file = SKERRY_TRY(openProtoFile(path, GraphDef()));
  return at(path, read(file->getBuffer(), file));
}

Expected<Graph> Graph::read(StringRef message, InputFile file) {
  Graph graph;
  graph.source = std::move(file);
  WireReader wire;
  std::vector<Node> nodes = reserveNodes(message, GraphDef::kNodeFieldNumber);
  auto indexFunction = [&](const WireField &function) {
    if (function.number == proto::FunctionDefLibrary::kGradientFieldNumber)
      graph.gradients.insert(wire.entry(function.payload));
    if (function.number != proto::FunctionDefLibrary::kFunctionFieldNumber)
      return;
    StringRef signature = wire.field(function.payload, FunctionDef::kSignatureFieldNumber);
    // Nothing can call a function that has no name.
    if (StringRef name = wire.field(signature, proto::OpDef::kNameFieldNumber); !name.empty())
      graph.library[name] = function.payload;
  };
  wire.forEachField(message, [&](const WireField &field) {
    if (field.number == GraphDef::kNodeFieldNumber)
      nodes.push_back(readNode(wire, field.payload));
    else if (field.number == GraphDef::kLibraryFieldNumber)
      wire.forEachField(field.payload, indexFunction);
    else if (field.number == GraphDef::kVersionsFieldNumber)
      graph.versionDef = wire.parse<proto::VersionDef>(field.payload);
  });
  if (wire.failed() || llvm::any_of(nodes, [](const Node &node) { return node.op.empty(); }))
    return fail("it is truncated, corrupt or not a binary GraphDef\n"
                "Copy or export the model again. A text GraphDef's name should end in .pbtxt.");
  graph.topLevel = SKERRY_TRY(NodeList::create(std::move(nodes)));
  return graph;
}

Expected<Function> Graph::readFunction(StringRef name) const {
  if (!hasFunction(name))
    return fail("the function {0} is called but not defined\nExport the model again.", quote(name));
  Function function;
  WireReader wire;
  std::vector<Node> nodes = reserveNodes(library.lookup(name), FunctionDef::kNodeDefFieldNumber);
  DenseMap<StringRef, StringRef> results;
  wire.forEachField(library.lookup(name), [&](const WireField &field) {
    if (field.number == FunctionDef::kNodeDefFieldNumber)
      nodes.push_back(readNode(wire, field.payload));
    else if (field.number == FunctionDef::kSignatureFieldNumber)
      function.signature = wire.parse<proto::OpDef>(field.payload);
    else if (field.number == FunctionDef::kAttrFieldNumber)
      function.attrs.push_back(readAttr(wire, field.payload));
    else if (field.number == FunctionDef::kRetFieldNumber)
      results.insert(wire.entry(field.payload));
    else if (field.number == FunctionDef::kControlRetFieldNumber)
      function.controlResults.push_back(wire.entry(field.payload).second);
    else if (field.number == FunctionDef::kArgAttrFieldNumber)
      readArgumentAttrs(wire, field.payload, function);
    else if (field.number == FunctionDef::kResourceArgUniqueIdFieldNumber)
      readResourceId(wire, field.payload, function);
  });
  for (const auto &output : function.signature.output_arg())
    function.results.push_back(results.lookup(output.name()));
  if (wire.failed() || llvm::is_contained(function.results, ""))
    return fail("the function {0} is corrupt\nCopy or export the model again.", quote(name));
  llvm::sort(function.controlResults); // they are a map, whose order in the file is an accident
  function.body = SKERRY_TRY(NodeList::create(std::move(nodes)));
  return function;
}

} // namespace skerry::formats
