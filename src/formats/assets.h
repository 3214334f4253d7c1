// Opens a SavedModel's asset files, and refuses paths that lead outside its assets folder.
#pragma once

#include "support/input_file.h"

namespace skerry::formats {

/// Whether `path`, which is relative to a SavedModel, stays within its folder "assets".
bool isAssetPath(StringRef path);

/// Opens the file `path`, which must be in the `assets` of the SavedModel in `folder` and is
/// relative to that folder. So a model cannot make skerry read any other file.
Expected<InputFile> openAsset(StringRef folder, StringRef path);

} // namespace skerry::formats
