// A model that has been imported and is ready for the interpreter.
#pragma once

#include "eval/interpreter.h"
#include "eval/signature.h"
#include "frontends/import.h"

namespace skerry {

/// A model in the IR, with an interpreter for it.
class LoadedModel {
public:
  static Expected<std::unique_ptr<LoadedModel>> load(StringRef path, const Selection &selection);

  /// The position of the signature `key`. An empty key stands for the first or the default one.
  Expected<size_t> findSignature(StringRef key) const;

  Expected<Tensors> run(size_t signature, ArrayRef<Tensor> inputs);
  void reset() { interpreter->reset(); }

  ModuleOp getModule() const { return imported.module.get(); }

  std::string path;
  bool isTflite = false;
  std::vector<Signature> signatures;
  std::vector<FuncOp> functions; // one for each of those

  // Either may change between runs.
  std::function<void(Value, const Tensor &)> observe;
  std::function<bool()> isCancelled;

private:
  Error prepareModel();

  std::unique_ptr<MLIRContext> context;
  ImportedModel imported;
  std::unique_ptr<Interpreter> interpreter;
};

} // namespace skerry
