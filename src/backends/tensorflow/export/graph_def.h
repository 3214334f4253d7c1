// A GraphDef that keeps all that the IR says, for tools that translate it.
#pragma once

#include "dialects/ir.h"
#include "formats/proto/graph.pb.h"

namespace skerry {

struct FunctionGraphOptions {
  bool putsMainInLibrary = false;
  bool usesOriginalNames = false; // those that the functions had when they were imported
};

/// The graph of @main, with nodes `_Arg` and `_Retval` for its arguments and results.
Expected<proto::GraphDef> exportFunctionGraph(ModuleOp module, FunctionGraphOptions options);

} // namespace skerry
