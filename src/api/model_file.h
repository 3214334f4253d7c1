#pragma once

#include "import/import.h"

namespace skerry {

/// Imports the model at `path`, whose kind follows from its name.
Expected<ImportedModel> importModel(MLIRContext &context, StringRef path,
                                    const Selection &selection);

/// Fails if writing to `output` would replace a file of the model at `input`.
Error checkIsNotInput(StringRef output, StringRef input);

} // namespace skerry
