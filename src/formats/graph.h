// A GraphDef as views into its file. Attribute values and functions stay serialized until asked
// for.
#pragma once

#include "formats/proto/graph.pb.h"
#include "support/input_file.h"

#include "llvm/ADT/CachedHashString.h"
#include "llvm/ADT/MapVector.h"

#include <optional>
#include <vector>

namespace skerry::formats {

/// A reference to a node's result: `node`, `node:1`, `^node`, or in a function `node:output:1`.
struct Edge {
  StringRef node;
  StringRef output; // if not empty, `index` counts within this named output
  unsigned index = 0;
  bool isControl = false;

  static Edge parse(StringRef text);
};

struct NodeAttr {
  StringRef name;
  StringRef value; // a serialized `AttrValue`
};

struct Node {
  StringRef name, op, device;
  SmallVector<StringRef, 2> inputs;
  SmallVector<NodeAttr, 4> attrs;

  /// The serialized value of an attribute; empty if the node has none by that name.
  StringRef attr(StringRef attrName) const;

  /// The name of the function that an attribute holds; empty if there is none.
  StringRef functionAttr(StringRef attrName) const;
};

/// The nodes of a graph or of a function's body, in the order of the file.
class NodeList {
public:
  NodeList() = default;
  static Expected<NodeList> create(std::vector<Node> nodes);

  ArrayRef<Node> all() const { return nodes; }
  /// With the `user` of the node it is quicker, as a node mostly stands just before that.
  const Node *find(StringRef name, const Node *user = nullptr) const;
  size_t positionOf(const Node &node) const { return &node - nodes.data(); }

private:
  std::vector<Node> nodes;
  DenseMap<llvm::CachedHashStringRef, size_t> positions;
};

struct Function {
  proto::OpDef signature;
  NodeList body;
  SmallVector<NodeAttr> attrs;
  SmallVector<std::pair<unsigned, NodeAttr>, 0> argumentAttrs;
  SmallVector<std::pair<unsigned, unsigned>, 0>
      resourceIds;                       // arguments with the same id are one resource
  SmallVector<StringRef> results;        // an edge for each output of the signature
  SmallVector<StringRef> controlResults; // nodes that must run although they feed no result
};

/// Before this version of the format, a placeholder with no axes had an unknown rank.
constexpr int kFirstWithScalarPlaceholders = 22;

class Graph {
public:
  /// Reads a `.pb` or `.pbtxt`.
  static Expected<Graph> open(StringRef path);

  /// Reads the serialized `GraphDef` `message`, which lies in `file`.
  static Expected<Graph> read(StringRef message, InputFile file);

  const NodeList &nodes() const { return topLevel; }
  const proto::VersionDef &versions() const { return versionDef; }
  const InputFile &file() const { return source; }

  bool hasFunction(StringRef name) const { return library.contains(name); }
  Expected<Function> readFunction(StringRef name) const;
  /// In bytes, as it is serialized.
  size_t sizeOfFunction(StringRef name) const { return library.lookup(name).size(); }
  /// In the order of the file.
  auto functionNames() const { return llvm::make_first_range(library); }
  /// Empty if the function has none.
  StringRef gradientOf(StringRef name) const { return gradients.lookup(name); }

private:
  InputFile source;
  NodeList topLevel;
  proto::VersionDef versionDef;
  DenseMap<StringRef, StringRef> gradients;
  llvm::MapVector<StringRef, StringRef> library; // serialized `FunctionDef`s by name
};

} // namespace skerry::formats
