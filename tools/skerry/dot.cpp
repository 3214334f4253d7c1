#include "skerry/dot.h"

#include "skerry/json.h"
#include "support/error.h"
#include "support/text.h"

namespace skerry::tools {

/// Graphviz reads backslashes and HTML's entities in a label.
static std::string escape(StringRef name) {
  std::string text;
  for (char letter : toText(printable(name)))
    if (letter == '&')
      text += "&amp;";
    else
      text.append(letter == '"' || letter == '\\' ? "\\" : "").push_back(letter);
  return text;
}

void printDot(const Outline &outline, llvm::raw_ostream &out) {
  out << "digraph model {\n  node [shape=box, style=rounded];\n";
  for (auto [number, graph] : llvm::enumerate(outline.graphs)) {
    out << "  subgraph cluster_" << number << " {\n    label=\"" << escape(graph.name) << "\";\n";
    for (auto [index, node] : llvm::enumerate(graph.nodes)) {
      out << formatted("    n{0}_{1} [label=\"{2}\\n{3}\"];\n", number, index, escape(node.op),
                       escape(node.name));
      for (const auto &[type, source] : node.operands)
        if (source)
          out << formatted("    n{0}_{1} -> n{0}_{2} [label=\"{3}\"];\n", number, *source, index,
                           escape(type));
    }
    out << "  }\n";
  }
  out << "}\n";
}

} // namespace skerry::tools
