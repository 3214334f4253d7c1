#include "api/model_runner.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/SaveAndRestore.h"

namespace skerry {

ModelRunner::ModelRunner(LoadedModel &model, bool usesLiteRt) : model(model) {
  llvm::append_range(arguments, llvm::map_range(model.functions, getFedArguments));
  if (!usesLiteRt)
    return;
  for (Runtime kernels : kLiteRtRuntimes) {
    LiteRt &process =
        processes.try_emplace(kernels, model.path, kernels, model.isCancelled).first->second;
    consumeError(process.start()); // the first run tries again, and reports it
  }
}

Value ModelRunner::getOutput(size_t signature, size_t position) const {
  return model.functions[signature].back().getTerminator()->getOperand(position);
}

void ModelRunner::reset() {
  model.reset();
  for (LiteRt &process : llvm::make_second_range(processes))
    process.reset();
}

Seconds ModelRunner::suggestTimeLimit(Seconds inEvaluator) const {
  constexpr Seconds kLeast{15}, kPerMegabyte{1};
  constexpr double kSlowdown = 300; // the plain kernels for int16 are simple loops on one core
  uint64_t bytes = 0;
  std::ignore = llvm::sys::fs::file_size(model.path, bytes);
  return kLeast + kPerMegabyte * (bytes >> 20) + kSlowdown * inEvaluator;
}

std::string ModelRunner::getLiteRtVersion() const {
  for (const LiteRt &process : llvm::make_second_range(processes))
    if (!process.getVersion().empty())
      return process.getVersion();
  return "";
}

Expected<Tensors> ModelRunner::evaluate(size_t signature, ArrayRef<Tensor> inputs,
                                        std::optional<Seconds> timeLimit) {
  auto start = std::chrono::steady_clock::now();
  Cancellation isCancelled = model.isCancelled;
  llvm::SaveAndRestore<Cancellation> limit(model.isCancelled, [&] {
    return (isCancelled && isCancelled()) ||
           (timeLimit && std::chrono::steady_clock::now() - start > *timeLimit);
  });
  Expected<Tensors> results = model.run(signature, inputs);
  if (results || (isCancelled && isCancelled()))
    return results;
  return llvm::make_error<RunFailure>(Runtime::Evaluator, RunFailure::Refusal,
                                      toString(results.takeError()));
}

Expected<Tensors> ModelRunner::run(Runtime runtime, size_t signature, ArrayRef<Tensor> inputs,
                                   std::optional<Seconds> timeLimit) {
  const Signature &ports = model.signatures[signature];
  Tensors stored;
  for (auto [input, argument, port] : llvm::zip(inputs, arguments[signature], ports.inputs))
    stored.push_back(SKERRY_TRY(at("a sample", port.conform(SKERRY_TRY(encode(argument, input))))));

  // A .tflite's functions are in the order of its subgraphs.
  auto functions = model.getModule().getOps<FuncOp>();
  size_t subgraph =
      std::distance(functions.begin(), llvm::find(functions, model.functions[signature]));
  Tensors results =
      SKERRY_TRY(runtime == Runtime::Evaluator
                     ? evaluate(signature, stored, timeLimit)
                     : processes.at(runtime).run(ports, subgraph, stored,
                                                 timeLimit.value_or(suggestTimeLimit(Seconds(0)))));
  for (auto [position, result] : llvm::enumerate(results))
    result = SKERRY_TRY(decode(getOutput(signature, position), result));
  return results;
}

} // namespace skerry
