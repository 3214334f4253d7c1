// `skerry run`: its flags, and the preview of the outputs that it prints.
#include "api/run.h"

#include "kernels/cast.h"
#include "skerry/command.h"
#include "skerry/json.h"
#include "skerry/pictures.h"
#include "support/text.h"

#include "llvm/ADT/StringExtras.h"

namespace skerry::tools {

namespace {

/// The first few elements.
std::string preview(const Tensor &tensor) {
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

struct Run : Command {
  std::vector<Flag> makeFlags() override {
    std::vector<Flag> flags = {
        makeText("--feed", "FILE", "a .npz with an array for each input, a .npy, or a picture",
                 options.feed),
        makeText("-o", "FILE", "the .npz file to write the outputs to", options.output),
        {"--repeat", "N", "run N times, and report the quickest", [&](StringRef count) -> Error {
           if (!llvm::to_integer(count, options.repeats, 10) || options.repeats < 1)
             return fail("{0} is not a number of runs\nFor example: --repeat 10", quote(count));
           return Error::success();
         }}};
    llvm::append_range(flags, makePictureFlags(options.pictures));
    llvm::append_range(flags, makeSelectionFlags(options.selection));
    return flags;
  }

  Error run(ArrayRef<StringRef> models, Console &console) override {
    if (models.size() != 1)
      return fail(
          "run takes one model\nFor example: skerry run model.tflite --feed in.npz -o out.npz");
    options.model = models.front();
    SKERRY_TRY(checkPictureFlags(options.pictures, {options.feed}, console.text()));

    RunSummary summary = SKERRY_TRY(skerry::run(options));
    for (const auto &[name, tensor] : summary.outputs)
      console.text() << formatted("output  {0}  {1}{2}  {3}\n", printable(name),
                                  nameOf(tensor.dtype()), formatShape(tensor.shape()),
                                  preview(tensor));
    console.text() << formatted("ran in {0:F2} ms{1}\n", summary.seconds * 1000,
                                options.output.empty() ? "" : "; wrote " + options.output);
    llvm::json::Array outputs;
    for (auto [key, output] : llvm::zip(summary.keys, summary.outputs))
      outputs.push_back(
          Port{key, output.first, output.second.dtype(), Shape(output.second.shape())});
    console.json =
        llvm::json::Object{{"outputs", std::move(outputs)}, {"seconds", summary.seconds}};
    return Error::success();
  }

  RunOptions options;
};

} // namespace

const CommandKind kRun = {"run", "run a model on arrays from NumPy",
                          R"(usage: skerry run MODEL --feed INPUTS.npz [-o OUTPUTS.npz] [options]

MODEL is a SavedModel folder, a GraphDef (.pb or .pbtxt), a Keras file, a .tflite, a .mlir file, or
StableHLO from JAX or PyTorch.

examples:
  skerry run resnet50.tflite --feed cat.npy -o scores.npz
  skerry run mobilenet.tflite --feed cat.jpg --mean 127.5 --scale 127.5
)",
                          createCommand<Run>};

} // namespace skerry::tools
