// Imports the values of a SavedModel's variables and mutable tables from its checkpoint.
#pragma once

#include "formats/checkpoint.h"
#include "formats/restore_graph.h"
#include "formats/saved_model.h"
#include "frontends/tensorflow/module_importer.h"

namespace skerry {

/// Brings the saved contents of a SavedModel's variables and mutable tables into its module.
class VariableImporter {
public:
  /// Must come before `importer` names any function, since variables are symbols too.
  VariableImporter(ModuleImporter &importer, const formats::SavedModel &model,
                   formats::SavedState state);

  /// Has the initializer fill the tables that the cuts so far use.
  Error restoreTables(ModuleImporter &importer);

  /// Adds a global tensor for each saved variable that `module` mentions. Returns the checkpoint,
  /// if that took one. State that is left without its contents gets `kNotRestored`.
  Expected<std::optional<formats::Checkpoint>> addGlobalTensors(ModuleOp module);

private:
  Expected<Tensor> read(StringRef key, StringRef slice = "");
  void markUnsavedVariables(ArrayRef<Operation *> variables) const;

  std::string folder, checkpointPrefix;
  std::optional<formats::Checkpoint> checkpoint; // opened when it is first needed
  std::vector<formats::SavedResource> resources;
  llvm::StringMap<formats::SavedVariable> saved; // by symbol
  llvm::StringSet<> unrestored;                  // the nodes whose saved state has no known form
  bool hasTF2Layout = false;
};

} // namespace skerry
