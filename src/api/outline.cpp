#include "api/outline.h"

#include "llvm/ADT/STLExtras.h"

namespace skerry {

Outline::Total Outline::total() const {
  Total sum;
  for (const Total &kind : llvm::make_second_range(ops)) {
    sum.count += kind.count;
    sum.arithmetic += kind.arithmetic;
  }
  for (const Total &type : llvm::make_second_range(weights))
    sum.weightBytes += type.weightBytes;
  return sum;
}

std::map<std::pair<std::string, std::string>, uint64_t> Outline::countOffXnnpack() const {
  std::map<std::pair<std::string, std::string>, uint64_t> counts;
  for (const Graph &graph : graphs)
    for (const Node &node : graph.nodes)
      if (!node.offXnnpack.empty())
        ++counts[{node.op, node.offXnnpack}];
  return counts;
}

} // namespace skerry
