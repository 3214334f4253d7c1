// The outputs that TensorFlow itself loads.
#pragma once

#include "api/convert.h"
#include "frontends/import.h"
#include "support/output_file.h"
#include "support/output_folder.h"

#include <map>

namespace skerry {

/// Each takes a prepared model. The result has the tensor for each key that cannot name one.
Expected<std::map<std::string, std::string>> writeGraphDef(const ImportedModel &model, bool isText,
                                                           Output &output);
Error writeSavedModel(const ImportedModel &model, OutputFolder &output);

} // namespace skerry
