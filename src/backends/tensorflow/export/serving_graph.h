// Graphs that TensorFlow loads and runs. The functions must be graphs of islands with one op each.
#pragma once

#include "dialects/ir.h"
#include "formats/proto/saved_model.pb.h"

#include <map>

namespace skerry {

struct FrozenGraph {
  proto::GraphDef graph;
  std::map<std::string, std::string> renamedPorts; // the tensor for each key that cannot name one
};

/// The one signature of `module`, with placeholders and outputs that are named after its keys.
Expected<FrozenGraph> exportFrozenGraph(ModuleOp module);

/// The `renamedPorts` of a frozen graph whose inputs and then outputs have `keys`.
std::map<std::string, std::string> findRenamedPorts(ArrayRef<std::string> keys);

/// Every signature of `module`, and its initializers as the init op. A constant path below
/// "assets/" in an initializer becomes an asset.
Expected<proto::SavedModel> exportSavedModel(ModuleOp module);

} // namespace skerry
