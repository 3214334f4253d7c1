// A GraphDef as it is, for tools that translate it instead of converting a model.
#pragma once

#include "frontends/tensorflow/module_importer.h"

namespace skerry {

struct WholeGraphOptions {
  struct Input {
    std::string tensor;
    std::optional<Shape> shape;
    Type element; // null leaves it to the node
  };

  std::vector<Input> inputs;
  std::vector<std::string> outputs, controlOutputs;
  bool prunes = false;     // drops the nodes that no output needs
  bool isFunction = false; // takes the inputs and outputs from the nodes `_Arg` and `_Retval`
  bool trustsRecordedShapes = false;
};

/// Imports `graph` as @main, with its whole library and all its annotations.
Expected<OwningOpRef<ModuleOp>> importWholeGraph(MLIRContext &context, const formats::Graph &graph,
                                                 const WholeGraphOptions &options);

} // namespace skerry
