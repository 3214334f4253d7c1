#pragma once

#include "support/input_file.h"

namespace skerry::formats {

/// Whether `path`, which is relative to a SavedModel, stays within its folder "assets".
bool isAssetPath(StringRef path);

/// Opens the file `path`, which must be in the `assets` of the SavedModel in `folder` and is
/// relative to that folder. A model has skerry read no other file of its choice.
Expected<InputFile> openAsset(StringRef folder, StringRef path);

} // namespace skerry::formats
