#include "api/convert.h"

#include "skerry/commands.h"
#include "skerry/flags.h"
#include "skerry/quantize.h"
#include "skerry/verify.h"
#include "support/error.h"
#include "support/text.h"

#include <chrono>

namespace skerry::tools {

constexpr StringRef kUsage = R"(usage: skerry convert MODEL -o OUTPUT [options]

MODEL is a SavedModel folder, a GraphDef (.pb or .pbtxt), a .tflite or a .mlir file.

examples:
  skerry convert resnet50/ -o resnet50.tflite
  skerry convert resnet50/ --quantize int8 --calibration images.npz -o resnet50.tflite
  skerry convert frozen.pb --input image=1,224,224,3 --output logits -o model.tflite

options:
)";

static std::vector<Flag> makeFlags(ConvertOptions &options) {
  std::vector<Flag> flags = {
      {"-o", "OUTPUT", "what to write: a .tflite, .pb, .pbtxt or .mlir file, or a folder",
       [&](StringRef path) -> Error {
         options.output = path;
         return Error::success();
       }},
      {"--to", "FORMAT", "tflite, graphdef, saved_model or mlir, whatever the name of OUTPUT",
       [&](StringRef name) -> Error {
         options.format = findOutputFormat(name);
         if (!options.format)
           return fail(
               "skerry does not write {0}\nGive --to tflite, graphdef, saved_model or mlir.",
               quote(name));
         return Error::success();
       }},
  };
  llvm::append_range(flags, makeSelectionFlags(options.selection));
  llvm::append_range(flags, makeQuantizeFlags(options.quantize));
  flags.push_back(makeSwitch("--allow-flex",
                             "keep TensorFlow ops that have no builtin form, as Flex ops",
                             options.allowFlex));
  flags.push_back(makeSwitch("--allow-custom", "keep ops that are not TensorFlow's, as custom ops",
                             options.allowCustom));
  return flags;
}

static void printSummary(const ConvertSummary &summary, StringRef output, double seconds) {
  llvm::raw_ostream &out = llvm::outs();
  for (const SignatureSummary &signature : summary.signatures) {
    out << "signature " << printable(signature.key) << '\n';
    for (const auto &[key, type] : signature.inputs)
      out << "  input   " << printable(key) << "  " << type << '\n';
    for (const auto &[key, type] : signature.outputs)
      out << "  output  " << printable(key) << "  " << type << '\n';
  }
  if (!summary.skippedSignatures.empty())
    out << "left out: " << quoteAll(summary.skippedSignatures)
        << " (add with --signature or --all-signatures)\n";
  if (!summary.foreignOps.empty())
    out << "needs kernels that are not builtin: " << quoteAll(summary.foreignOps) << '\n';
  printReport(summary.quantization);
  out << formatted("wrote {0}: {1}, {2}, in {3:F3} s\n", output, countOf(summary.opCount, "op"),
                   formatBytes(summary.outputBytes), seconds);
}

Error runConvert(ArrayRef<StringRef> words) {
  ConvertOptions options;
  std::vector<Flag> flags = makeFlags(options);
  bool verifies = false;
  Checks checks;
  flags.push_back(
      makeSwitch("--verify", "run both models, and write nothing if they differ", verifies));
  llvm::append_range(flags, makeCheckFlags(checks));
  if (llvm::is_contained(words, "--help") || llvm::is_contained(words, "-h")) {
    printFlags(flags, llvm::outs() << kUsage);
    return Error::success();
  }
  SmallVector<StringRef> inputs = SKERRY_TRY(parseFlags(words, flags));
  if (inputs.size() != 1 || options.output.empty())
    return fail("convert takes one model and -o with the file to write\n"
                "For example: skerry convert resnet50/ -o resnet50.tflite");
  options.input = inputs.front();

  auto start = std::chrono::steady_clock::now();
  ConvertSummary summary;
  if (verifies || !checks.data.empty() || checks.tolerance) {
    VerifiedConversion done = SKERRY_TRY(convertAndVerify(options, checks));
    SKERRY_TRY(printReport(done.report));
    summary = std::move(done.summary);
  } else {
    summary = SKERRY_TRY(convert(options));
  }
  printSummary(summary, options.output,
               std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  return Error::success();
}

} // namespace skerry::tools
