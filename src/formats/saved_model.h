// Reads a SavedModel's meta graph: its graph, signatures, assets, and restore and init ops.
#pragma once

#include "formats/graph.h"
#include "formats/proto/saved_model.pb.h"

#include <string>

namespace skerry::formats {

/// One meta graph of a SavedModel.
struct SavedModel {
  /// Opens the meta graph whose tags are `tags`. Without tags, that is the only one, or else the
  /// one tagged "serve".
  static Expected<SavedModel> open(StringRef folder, ArrayRef<std::string> tags);

  std::string checkpointPrefix() const { return folder + "/variables/variables"; }

  std::string folder;
  Graph graph;

  /// Signatures, and their inputs and outputs, in the natural order of their keys.
  std::vector<proto::SignatureEntry> signatures;

  /// Loading runs these two nodes, in this order. Either may be empty.
  std::string restoreOp, initOp;

  /// Tensors that loading overrides with the path of a file in the folder "assets".
  std::vector<proto::AssetFileDef> assets;

  bool hasTF2Layout = false;
};

} // namespace skerry::formats
