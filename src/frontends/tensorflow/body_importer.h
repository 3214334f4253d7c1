// Imports the nodes of a graph or a function as a `tf_executor.graph`.
#pragma once

#include "frontends/tensorflow/module_importer.h"

namespace skerry {

/// The nodes of a graph or a function, and the edges at which a function's body starts and ends.
struct Body {
  const formats::NodeList &nodes;
  StringRef function; // empty for the top-level graph
  ArrayRef<StringRef> arguments, results;
  ArrayRef<StringRef> targets; // nodes that run for their effects
  ArrayRef<StringRef> kept;    // nodes that are imported although nothing needs them
  ArrayRef<StringRef> firsts;  // nodes that come as early as their inputs allow
};

/// Gives `function` a `tf_executor.graph` of the nodes that the results and targets need, and sets
/// its result types. Returns those nodes.
Expected<std::vector<const formats::Node *>> importBody(ModuleImporter &importer, FuncOp function,
                                                        const Body &body);

} // namespace skerry
