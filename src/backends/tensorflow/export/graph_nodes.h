// Exports a `tf_executor.graph` as a list of NodeDefs, with legal names and their input edges.
#pragma once

#include "backends/tensorflow/export/node_def.h"
#include "backends/tensorflow/export/unique_names.h"
#include "dialects/tf_executor/ops.h"

namespace skerry {

using NodeDefs = google::protobuf::RepeatedPtrField<proto::NodeDef>;

/// The graph that is all of `function`. Each of its islands must wrap one op.
Expected<tf_executor::GraphOp> getExportableGraph(FuncOp function);

/// `name` as TensorFlow accepts it for a node. A character outside ASCII becomes its code, as in
/// "u00e9", and any other that cannot stand where it does becomes a dot.
std::string legalizeNodeName(StringRef name, const GraphStyle &style);

/// The names of a function's arguments and then of its results, given its own.
std::vector<std::string> namePorts(StringRef function, FunctionType type);

/// Exports the nodes of graphs into one list: that of a GraphDef, or of a function.
class NodeExporter {
public:
  NodeExporter(NodeDefs &nodes, const GraphStyle &style, bool isInFunction)
      : nodes(nodes), style(style), isInFunction(isInFunction) {}

  /// Exports `graph`, whose function's arguments must have their edges.
  Error exportNodes(tf_executor::GraphOp graph);

  /// Adds a node that no op stands for. Its name must have been reserved or claimed.
  Expected<proto::NodeDef *> addNode(StringRef name, StringRef type, ArrayRef<std::string> inputs,
                                     DictionaryAttr attrs);

  static constexpr StringRef kNameSeparator = "_op_";
  UniqueNames names{kNameSeparator};
  DenseMap<Value, std::string>
      edges; // how an input refers to each value; a control edge as "^node"

private:
  void nameResults(Operation *node, Operation *op, StringRef name);

  NodeDefs &nodes;
  const GraphStyle &style;
  bool isInFunction;
};

} // namespace skerry
