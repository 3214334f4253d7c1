#include "api/run.h"

#include "kernels/cast.h"
#include "skerry/commands.h"
#include "skerry/flags.h"
#include "support/text.h"

#include "llvm/ADT/StringExtras.h"

namespace skerry::tools {

constexpr StringRef kUsage = R"(usage: skerry run MODEL --feed INPUTS.npz [-o OUTPUTS.npz] [options]

MODEL is a SavedModel folder, a GraphDef (.pb or .pbtxt), a .tflite or a .mlir file.

options:
)";

/// The first few elements.
static std::string preview(const Tensor &tensor) {
  constexpr int64_t kMostShown = 6;
  std::vector<std::string> shown;
  if (tensor.dtype() == DType::String) {
    llvm::transform(tensor.values<StringRef>().take_front(kMostShown), std::back_inserter(shown),
                    quote);
  } else if (kernels::isCastable(tensor.dtype())) {
    Tensor wide = kernels::cast(tensor, DType::F64);
    for (double number : wide.values<double>().take_front(kMostShown))
      llvm::raw_string_ostream(shown.emplace_back())
          << llvm::format(kFloats.contains(tensor.dtype()) ? "%.6g" : "%.0f", number);
  }
  if (std::ssize(shown) < tensor.count())
    shown.emplace_back("...");
  return llvm::join(shown, " ");
}

Error runRun(ArrayRef<StringRef> words) {
  RunOptions options;
  std::vector<Flag> flags = {
      makeText("--feed", "FILE", "a .npz file with an array for each input, or a .npy file",
               options.feed),
      makeText("-o", "FILE", "the .npz file to write the outputs to", options.output),
      {"--repeat", "N", "run N times, and report the quickest", [&](StringRef count) -> Error {
         if (!llvm::to_integer(count, options.repeats, 10) || options.repeats < 1)
           return fail("{0} is not a number of runs\nFor example: --repeat 10", quote(count));
         return Error::success();
       }}};
  llvm::append_range(flags, makeSelectionFlags(options.selection));
  if (llvm::is_contained(words, "--help") || llvm::is_contained(words, "-h")) {
    printFlags(flags, llvm::outs() << kUsage);
    return Error::success();
  }
  SmallVector<StringRef> models = SKERRY_TRY(parseFlags(words, flags));
  if (models.size() != 1)
    return fail(
        "run takes one model\nFor example: skerry run model.tflite --feed in.npz -o out.npz");
  options.model = models.front();

  RunSummary summary = SKERRY_TRY(run(options));
  for (const auto &[name, tensor] : summary.outputs)
    llvm::outs() << formatted("output  {0}  {1}{2}  {3}\n", printable(name), nameOf(tensor.dtype()),
                              formatShape(tensor.shape()), preview(tensor));
  llvm::outs() << formatted("ran in {0:F2} ms{1}\n", summary.seconds * 1000,
                            options.output.empty() ? "" : "; wrote " + options.output);
  return Error::success();
}

} // namespace skerry::tools
