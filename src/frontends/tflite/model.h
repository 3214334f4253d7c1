// Imports a .tflite file as a module of `tfl` ops.
#pragma once

#include "formats/tflite/model.h"
#include "frontends/import.h"

namespace skerry {

struct TfliteImportOptions {
  /// Tensors of the first subgraph, by key or by name, to replace its inputs or its outputs.
  std::vector<InputChoice> inputs;
  std::vector<std::string> outputs;
  bool prunes = false;            // drops the operators that the outputs do not need
  bool leavesDataOutside = false; // makes each constant a `tfl.external_const`
};

/// `file` as plain data, with a refusal if the IR cannot hold all of it.
Expected<formats::lite::Model> readTflite(const InputFile &file);

/// Each subgraph becomes a function, in the file's order.
Expected<OwningOpRef<ModuleOp>> importTflite(MLIRContext &context, const InputFile &file,
                                             const TfliteImportOptions &options);

} // namespace skerry
