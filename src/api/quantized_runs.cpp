#include "api/quantized_runs.h"

#include "api/model_runner.h"
#include "api/random_outputs.h"
#include "backends/tflite/export/export.h"
#include "dialects/tf_saved_model/signatures.h"
#include "formats/tflite/writer.h"
#include "support/temporary.h"

#include "llvm/ADT/StringExtras.h"

#include <future>

namespace skerry {

static bool canRunInLiteRt(ModuleOp module) {
  return LiteRt::isAvailable() && llvm::none_of(findSignatures(module), [](FuncOp function) {
           return findRandomOutputs(function).any();
         });
}

static Error writeFile(ModuleOp module, StringRef path) {
  std::unique_ptr<OutputFile> file = SKERRY_TRY(OutputFile::create(path));
  SKERRY_TRY(formats::lite::writeModel(SKERRY_TRY(exportTflite(module)), *file));
  return file->commit().takeError();
}

/// `onRun` hears how many calls are done, and may end the work with an error.
static Expected<std::vector<Tensors>> runCalls(ModelRunner &runner, Runtime runtime,
                                               const quantize::Calibrator &calibrator,
                                               function_ref<Error(size_t)> onRun) {
  const quantize::CalibrationData &data = calibrator.data;
  Seconds timeLimit = runner.suggestTimeLimit(calibrator.judge.longestCall);
  std::vector<Tensors> results;
  for (const quantize::CalibrationData::Call &call : calibrator.judge.calls) {
    StringRef key =
        data.entries.size() == 1 ? StringRef() : StringRef(data.entries[call.entry].signature.key);
    size_t signature = SKERRY_TRY(runner.model.findSignature(key));
    Expected<Tensors> outputs = runner.run(runtime, signature, call.sample, timeLimit);
    if (!outputs) {
      RunFailure failure = SKERRY_TRY(RunFailure::take(outputs.takeError()));
      if (failure.cause != RunFailure::Refusal)
        return llvm::make_error<RunFailure>(failure);
      runner.reset(runtime); // its state may have run out, as in calibration
      outputs = runner.run(runtime, signature, call.sample, timeLimit);
    }
    results.push_back(SKERRY_TRY(std::move(outputs)));
    SKERRY_TRY(onRun(results.size()));
  }
  return results;
}

/// The results with XNNPACK and without. Each has a process that uses one core, so both run at
/// once.
static std::array<Expected<std::vector<Tensors>>, 2>
runInBoth(ModelRunner &runner, const quantize::Calibrator &calibrator) {
  std::atomic<bool> isCancelled = false;
  auto withXnnpack = std::async(std::launch::async, [&] {
    return runCalls(runner, Runtime::Xnnpack, calibrator, [&](size_t) -> Error {
      return isCancelled ? fail("the run was cancelled") : Error::success();
    });
  });
  auto without = runCalls(runner, Runtime::PlainKernels, calibrator, [&](size_t done) {
    Error error = calibrator.data.showProgress("comparing", done, calibrator.judge.calls.size());
    isCancelled = static_cast<bool>(error);
    return error;
  });
  return {withXnnpack.get(), std::move(without)};
}

Error measureInLiteRt(ModuleOp module, quantize::Calibrator &calibrator) {
  if (!canRunInLiteRt(module))
    return Error::success();
  std::unique_ptr<ScratchFolder> scratch = SKERRY_TRY(ScratchFolder::create());
  std::string path = scratch->nameEntry("quantized.tflite");
  SKERRY_TRY(writeFile(module, path));
  std::unique_ptr<LoadedModel> model = SKERRY_TRY(LoadedModel::load(path, {}));
  ModelRunner runner(*model, /*usesLiteRt=*/true);

  std::vector<quantize::Verdict> verdicts;
  std::vector<Runtime> used;
  for (auto [runtime, results] : llvm::zip(kLiteRtRuntimes, runInBoth(runner, calibrator))) {
    if (results) {
      used.push_back(runtime);
      verdicts.push_back(calibrator.judge.compare(*results));
      continue;
    }
    RunFailure failure = SKERRY_TRY(RunFailure::take(results.takeError()));
    failure.text = llvm::join(llvm::split(failure.text, path), "the quantized model");
    if (failure.cause != RunFailure::LacksKernel)
      return llvm::make_error<RunFailure>(failure);
  }
  if (used.empty())
    return Error::success();
  return calibrator.conclude(describeRuntimes(used, runner.getLiteRtVersion()), verdicts);
}

} // namespace skerry
