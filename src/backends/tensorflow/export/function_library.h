// Exports a module's functions as the function library of a GraphDef.
#pragma once

#include "backends/tensorflow/export/node_def.h"

namespace skerry {

/// What an argument's or a result's node says of it: its annotations, its shape and what it holds.
NamedAttrList describePort(DictionaryAttr attrs, Type type);

/// Adds to `graph` the versions of `module`, and all its functions but `entries`. Those that the
/// entries reach come first, each after its callees.
Error exportLibrary(ModuleOp module, ArrayRef<FuncOp> entries, const GraphStyle &style,
                    proto::GraphDef &graph);

} // namespace skerry
