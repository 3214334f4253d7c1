// Which entries of a folder belong to its SavedModel, and how a new model takes their place.
#pragma once

#include "formats/proto/saved_model.pb.h"
#include "support/input_file.h"
#include "support/output_folder.h"

#include <map>

namespace skerry {

/// The files that can hold a SavedModel's graph. TensorFlow takes the first that it finds.
constexpr StringRef kGraphFiles[] = {"saved_model.pb", "saved_model.pbtxt", "saved_model.cpb"};

bool holdsSavedModel(StringRef folder);

/// The files of the SavedModel in `folder`, relative to it. An asset counts if the graph names it.
std::vector<std::string> listSavedModelFiles(StringRef folder);

/// Has `model`, which needs no checkpoint, replace the SavedModel in `output`, and nothing else
/// there. After each of the changes, the folder loads as the old model or as the new one.
/// `assets` go by their names in the graph.
Error replaceSavedModel(proto::SavedModel model, const std::map<std::string, InputFile> &assets,
                        OutputFolder &output);

} // namespace skerry
