// Imports a model of any format from its path, and keeps outputs from overwriting inputs.
#pragma once

#include "api/model_format.h"
#include "frontends/import.h"

namespace skerry {

/// The format that the name `path` suggests. If it suggests none, the file is taken for a GraphDef,
/// unless it holds binary StableHLO. StableHLO in any form counts as `Mlir`.
ModelFormat guessFormat(StringRef path);

/// Imports the model at `path`, whose format is guessed unless it is given.
Expected<ImportedModel> importModel(MLIRContext &context, StringRef path,
                                    const Selection &selection,
                                    std::optional<ModelFormat> format = std::nullopt);

/// Fails if writing to `output` would replace a file of the model or the samples at `input`.
Error checkIsNotInput(StringRef output, StringRef input);

} // namespace skerry
