#include "import/node_order.h"

#include "support/error.h"
#include "support/text.h"

#include "llvm/ADT/Sequence.h"

namespace skerry {

using formats::Edge;
using formats::Node;

namespace {

struct Vertex {
  enum State : uint8_t { Unneeded, Needed, Open, Placed } state = Unneeded;
  SmallVector<uint32_t, 2> unplacedInputs; // the first input comes last
};

} // namespace

Expected<std::vector<const Node *>> orderNodes(const formats::NodeList &nodes,
                                               ArrayRef<StringRef> roots,
                                               function_ref<bool(Edge)> isCut,
                                               ArrayRef<StringRef> firsts) {
  std::vector<Vertex> vertices(nodes.all().size());
  std::vector<uint32_t> pending;
  auto follow = [&](ArrayRef<StringRef> edges, const Node *user) -> Error {
    for (StringRef text : llvm::reverse(edges)) {
      Edge edge = Edge::parse(text);
      if (isCut(edge))
        continue;
      const Node *source = nodes.find(edge.node);
      if (!source)
        return fail("{0} needs the node {1}, which does not exist\nExport the model again.",
                    user ? "node " + quote(user->name) : "an output", quote(edge.node));
      auto position = static_cast<uint32_t>(nodes.positionOf(*source));
      if (user && !isBackEdge(*user))
        vertices[nodes.positionOf(*user)].unplacedInputs.push_back(position);
      if (std::exchange(vertices[position].state, Vertex::Needed) == Vertex::Unneeded)
        pending.push_back(position);
    }
    return Error::success();
  };
  SKERRY_TRY(follow(roots, nullptr));
  while (!pending.empty()) {
    const Node &node = nodes.all()[pending.back()];
    pending.pop_back();
    SKERRY_TRY(follow(node.inputs, &node));
  }

  // Depth first with a stack of our own, since a graph can be far deeper than the call stack.
  std::vector<const Node *> order;
  std::vector<uint32_t> starts;
  for (StringRef name : firsts)
    if (const Node *node = nodes.find(Edge::parse(name).node))
      starts.push_back(nodes.positionOf(*node));
  llvm::append_range(starts, llvm::seq<uint32_t>(vertices.size()));
  for (uint32_t start : starts) {
    if (vertices[start].state == Vertex::Needed)
      pending.push_back(start);
    while (!pending.empty()) {
      Vertex &vertex = vertices[pending.back()];
      vertex.state = vertex.unplacedInputs.empty() ? Vertex::Placed : Vertex::Open;
      if (vertex.state == Vertex::Placed) {
        order.push_back(&nodes.all()[pending.back()]);
        pending.pop_back();
        continue;
      }
      uint32_t input = vertex.unplacedInputs.pop_back_val();
      if (vertices[input].state == Vertex::Open)
        return fail("node {0} depends on itself\nExport the model again.",
                    quote(nodes.all()[input].name));
      if (vertices[input].state == Vertex::Needed)
        pending.push_back(input);
    }
  }
  return order;
}

} // namespace skerry
