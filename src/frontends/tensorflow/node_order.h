// Sorts the nodes that some roots depend on topologically.
#pragma once

#include "formats/graph.h"

namespace skerry {

/// Whether `node` closes a TF1 loop. Its input may depend on its output.
inline bool isBackEdge(const formats::Node &node) {
  return node.op == "NextIteration" || node.op == "RefNextIteration";
}

/// The nodes that `roots` depend on, each after its inputs. Those that `firsts` name are placed
/// first, and the rest as in the file. Edges for which `isCut` holds are not followed.
Expected<std::vector<const formats::Node *>> orderNodes(const formats::NodeList &nodes,
                                                        ArrayRef<StringRef> roots,
                                                        function_ref<bool(formats::Edge)> isCut,
                                                        ArrayRef<StringRef> firsts = {});

} // namespace skerry
