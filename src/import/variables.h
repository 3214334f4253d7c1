#pragma once

#include "formats/checkpoint.h"
#include "formats/restore_graph.h"
#include "formats/saved_model.h"
#include "import/module_importer.h"

namespace skerry {

/// Brings the saved values of a SavedModel's variables into its module.
class VariableImporter {
public:
  /// Must come before `importer` names any function, since variables are symbols too.
  static Expected<VariableImporter> create(ModuleImporter &importer,
                                           const formats::SavedModel &model);

  /// Adds a global tensor for each saved variable that `module` mentions. Returns the checkpoint,
  /// if that took one.
  Expected<std::optional<formats::Checkpoint>> addGlobalTensors(ModuleOp module);

private:
  std::string checkpointPrefix;
  llvm::StringMap<formats::SavedVariable> saved; // by symbol
};

} // namespace skerry
