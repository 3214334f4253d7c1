#include "frontends/tensorflow/inner_tensors.h"

#include "dialects/node_names.h"
#include "dialects/tf/control_flow.h"
#include "dialects/tf_type/compatibility.h"
#include "dialects/tf_type/types.h"
#include "formats/graph.h"

namespace skerry {

using formats::Edge;

bool hasNodeFor(ModuleOp module, StringRef name) {
  Edge edge = Edge::parse(name);
  auto stopAtNode = [&](Operation *op) {
    return WalkResult(failure(getNodeName(op->getLoc()) == edge.node ||
                              getQualifiedNodeName(op->getLoc()) == edge.node));
  };
  return !edge.node.empty() && !edge.isControl && edge.output.empty() &&
         module.walk(stopAtNode).wasInterrupted();
}

/// Whether the results of `op` are the outputs of its node, which may also have left other ops.
static bool standsForNode(Operation *op) {
  StringRef type = getNodeOpType(op->getLoc());
  type.consume_front("Stateless");
  if (tf::isControlFlow(op))
    return type == "If" || type == "Case" || type == "While";
  if (type == "Merge" || type == "Exit")
    return isa<tf::IdentityOp>(op);
  return getNodeOpType(op->getLoc()) == op->getName().stripDialect();
}

static bool canBePort(Value value) {
  std::optional<DType> dtype = toDType(value.getType());
  return dtype && sizeOf(*dtype) != 0 && !isRefType(value.getType());
}

InnerTensors::InnerTensors(FuncOp function) {
  DenseMap<StringRef, Operation *> shortNames;
  auto add = [](auto &names, StringRef name, Operation *op) {
    if (!names.try_emplace(name, op).second)
      names[name] = nullptr;
  };
  for (Operation &op : function.front()) {
    if (!standsForNode(&op))
      continue;
    add(nodes, getQualifiedNodeName(op.getLoc()), &op);
    add(shortNames, getNodeName(op.getLoc()), &op);
  }
  nodes.insert_range(shortNames); // the name of a top-level node stays its own
}

Value InnerTensors::find(StringRef name) const {
  Edge edge = Edge::parse(name);
  Operation *op = nodes.lookup(edge.node);
  if (!op || edge.index >= op->getNumResults() || !canBePort(op->getResult(edge.index)))
    return nullptr;
  return op->getResult(edge.index);
}

std::optional<std::string> InnerTensors::nameOf(Value value) const {
  auto result = dyn_cast<OpResult>(value);
  if (!result)
    return std::nullopt;
  for (StringRef node : {getNodeName(result.getLoc()), getQualifiedNodeName(result.getLoc())}) {
    std::string name = result.getResultNumber() == 0
                           ? node.str()
                           : formatted("{0}:{1}", node, result.getResultNumber());
    if (find(name) == value)
      return name;
  }
  return std::nullopt;
}

} // namespace skerry
