#include "api/quantized_runs.h"

#include "api/model_runner.h"
#include "api/random_outputs.h"
#include "backends/tflite/export/export.h"
#include "dialects/tf_saved_model/signatures.h"
#include "formats/tflite/writer.h"
#include "support/temporary.h"

#include "llvm/ADT/StringExtras.h"

namespace skerry {

bool canRunInLiteRt(ModuleOp module) {
  return LiteRt::isAvailable() && llvm::none_of(findSignatures(module), [](FuncOp function) {
           return findRandomOutputs(function).any();
         });
}

static Error writeFile(ModuleOp module, StringRef path) {
  std::unique_ptr<OutputFile> file = SKERRY_TRY(OutputFile::create(path));
  SKERRY_TRY(formats::lite::writeModel(SKERRY_TRY(exportTflite(module)), *file));
  return file->commit().takeError();
}

static Expected<CallResults> runCalls(ModelRunner &runner, Runtime runtime,
                                      const quantize::Calibrator &calibrator, Seconds timeLimit) {
  CallResults results(calibrator.entries.size());
  for (auto [done, call] : llvm::enumerate(calibrator.firstCalls)) {
    StringRef key = calibrator.entries.size() == 1
                        ? StringRef()
                        : StringRef(calibrator.entries[call.entry].signature.key);
    size_t signature = SKERRY_TRY(runner.model.findSignature(key));
    Expected<Tensors> outputs = runner.run(runtime, signature, call.sample, timeLimit);
    if (!outputs) {
      RunFailure failure = SKERRY_TRY(RunFailure::take(outputs.takeError()));
      if (failure.cause != RunFailure::Refusal)
        return llvm::make_error<RunFailure>(failure);
      runner.reset(); // its state may have run out, as in calibration
      outputs = runner.run(runtime, signature, call.sample, timeLimit);
    }
    results[call.entry].push_back(SKERRY_TRY(std::move(outputs)));
    SKERRY_TRY(calibrator.showProgress("comparing", done + 1, calibrator.firstCalls.size()));
  }
  return results;
}

Expected<QuantizedRuns> runInLiteRt(ModuleOp module, const quantize::Calibrator &calibrator,
                                    Seconds inEvaluator) {
  std::unique_ptr<ScratchFolder> scratch = SKERRY_TRY(ScratchFolder::create());
  std::string path = scratch->nameEntry("quantized.tflite");
  SKERRY_TRY(writeFile(module, path));
  std::unique_ptr<LoadedModel> model = SKERRY_TRY(LoadedModel::load(path, {}));
  ModelRunner runner(*model, /*usesLiteRt=*/true);

  QuantizedRuns runs;
  std::vector<Runtime> used;
  for (Runtime runtime : kLiteRtRuntimes) {
    Expected<CallResults> results =
        runCalls(runner, runtime, calibrator, runner.suggestTimeLimit(inEvaluator));
    if (results) {
      used.push_back(runtime);
      runs.results.push_back(std::move(*results));
      continue;
    }
    RunFailure failure = SKERRY_TRY(RunFailure::take(results.takeError()));
    failure.text = llvm::join(llvm::split(failure.text, path), "the quantized model");
    if (failure.cause != RunFailure::LacksKernel)
      return llvm::make_error<RunFailure>(failure);
  }
  runs.runtime = describeRuntimes(used, runner.getLiteRtVersion());
  return runs;
}

} // namespace skerry
