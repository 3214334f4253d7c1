// `skerry convert`: its flags, and the summary that it prints.
#include "api/convert.h"

#include "api/model_file.h"
#include "skerry/command.h"
#include "skerry/device.h"
#include "skerry/json.h"
#include "skerry/pictures.h"
#include "skerry/progress.h"
#include "skerry/quantize.h"
#include "skerry/report.h"
#include "skerry/signatures.h"
#include "skerry/verify.h"
#include "support/text.h"

#include <chrono>

namespace skerry::tools {

namespace {

std::vector<Flag> makeConvertFlags(ConvertOptions &options, std::string &calibration) {
  std::vector<Flag> flags = {
      makeText("-o", "OUTPUT",
               "a .tflite, .cc, .pb, .pbtxt, .mlir or .mlirbc file to write, or a folder",
               options.output),
      {"--to", "FORMAT", "tflite, graphdef, saved_model, mlir, stablehlo or tosa",
       [&](StringRef name) -> Error {
         options.format = findFormatNamed(name);
         if (!options.format)
           return fail("skerry does not write {0}\nGive --to tflite, graphdef, saved_model, mlir, "
                       "stablehlo or tosa.",
                       quote(name));
         return Error::success();
       }},
  };
  llvm::append_range(flags, makeSelectionFlags(options.selection));
  llvm::append_range(flags, makeQuantizeFlags(options.quantize, calibration));
  llvm::append_range(flags, makeDeviceFlags(options.device));
  flags.push_back(makeArenaFlag(options.device));
  flags.push_back(makeText("--labels", "FILE",
                           "name a classifier's classes for MediaPipe, one on a line",
                           options.labels));
  flags.push_back(makeSwitch("--allow-flex",
                             "keep TensorFlow ops that have no builtin form, as Flex ops",
                             options.allowFlex));
  flags.push_back(makeSwitch("--allow-custom", "keep ops that are not TensorFlow's, as custom ops",
                             options.allowCustom));
  return flags;
}

void printRemovedChecks(ArrayRef<RemovedCheck> checks, llvm::raw_ostream &out) {
  std::map<StringRef, std::vector<std::string>> nodesByType;
  for (const RemovedCheck &check : checks)
    nodesByType[check.type].push_back(check.node);
  for (const auto &[type, nodes] : nodesByType)
    out << formatted("removed {0}: {1}\n", countOf(nodes.size(), (type + " check").str()),
                     quoteAll(nodes));
}

void printSlowdown(const Slowdown &slowdown, const QuantizeOptions &options,
                   llvm::raw_ostream &out) {
  out << formatted("slower than float: about {0:F0} times as long on a CPU, by estimate\n"
                   "  most of it in {1}: {2}\n",
                   slowdown.factor, slowdown.op, slowdown.cause);
  if (options.mode == Quantization::Int16x8)
    out << "  unless this is for hardware that computes in int16, try --quantize int8 or dynamic\n";
  else
    out << formatted("  if speed on a CPU matters, try --keep-float {0}, or another mode\n",
                     slowdown.op);
}

void printSummary(const ConvertSummary &summary, const ConvertOptions &options, double seconds,
                  llvm::raw_ostream &out) {
  printSignatures(summary.signatures, out);
  for (const Port &state : summary.states)
    out << formatted("state {0}: {1}{2}, as a further input and output\n", quote(state.key),
                     nameOf(state.dtype), formatShape(state.shape.value_or(Shape())));
  if (!summary.skippedSignatures.empty())
    out << "left out: " << quoteAll(summary.skippedSignatures)
        << " (add with --signature or --all-signatures)\n";
  for (const auto &[key, tensor] : summary.renamedPorts)
    out << "renamed " << quote(key) << " to " << quote(tensor) << ", which TensorFlow accepts\n";
  if (!summary.foreignOps.empty())
    out << "needs kernels that are not builtin: " << quoteAll(summary.foreignOps) << '\n';
  printRemovedChecks(summary.removedChecks, out);
  printReport(summary.quantization, options.quantize, out);
  printReport(summary.device, out);
  if (summary.slowdown)
    printSlowdown(*summary.slowdown, options.quantize, out);
  out << formatted("wrote {0}: {1}, {2}, in {3:F3} s\n", options.output,
                   countOf(summary.opCount, "op"), formatBytes(summary.outputBytes), seconds);
}

/// A quantized model that LiteRT does not run is a mismatch, with or without --verify.
Error reportQuantizedFailure(const RunFailure &failure, Console &console) {
  console.json["verification"] =
      VerifyReport{.runtime = nameOf(failure.runtime).str(), .failure = failure.text};
  return fail(
      "{0}\nUse --keep-float for the op at fault, or another mode of --quantize. For another "
      "runtime than LiteRT, set SKERRY_PYTHON to nothing.",
      StringRef(failure.text).split('\n').first);
}

struct Convert : Command {
  std::vector<Flag> makeFlags() override {
    std::vector<Flag> flags = makeConvertFlags(options, calibration);
    flags.push_back(
        makeSwitch("--verify", "run both models, and write nothing if they differ", verifies));
    llvm::append_range(flags, makeCheckFlags(checks));
    llvm::append_range(flags, makePictureFlags(checks.pictures));
    flags.push_back(report.makeFlag());
    return flags;
  }

  Error run(ArrayRef<StringRef> models, Console &console) override {
    if (models.size() != 1 || options.output.empty())
      return fail("convert takes one model and -o with the file to write\n"
                  "For example: skerry convert resnet50/ -o resnet50.tflite");
    options.input = models.front();
    SKERRY_TRY(checkIsNotInput(options.output, calibration));
    SKERRY_TRY(report.check({options.input, options.output, calibration, checks.data}));
    options.pictures = checks.pictures;
    if (options.labels.empty())
      SKERRY_TRY(checkPictureFlags(checks.pictures, {calibration, checks.data}, console.text()));
    else if (!checks.pictures.normalizes())
      console.text() << "note: MediaPipe will give pixels as 0 to 255; for another range, give "
                        "--mean and --scale\n";
    if (!calibration.empty())
      options.quantize.samples = samplesAt(calibration, checks.pictures);
    if (console.showsProgress())
      options.quantize.onProgress = [&](StringRef step, size_t done, size_t total) {
        progress.update(step, done, total);
        return Error::success();
      };

    auto start = std::chrono::steady_clock::now();
    VerifiedConversion done;
    bool isVerified = verifies || !checks.data.empty() || checks.tolerance;
    options.leaksMemory = !isVerified && !report;
    Error error = isVerified ? convertAndVerify(options, checks).moveInto(done)
                             : convert(options).moveInto(done.summary);
    progress.erase();
    if (error)
      return reportQuantizedFailure(SKERRY_TRY(RunFailure::take(std::move(error))), console);
    std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;

    if (console.isJson || report)
      console.json = toObject(done.summary);
    if (isVerified)
      printReport(done.report, console);
    if (done.report.passes())
      printSummary(done.summary, options, time.count(), console.text());
    if (report) {
      report.add(SKERRY_TRY(inspect(options.input, options.selection)), /*showsConversion=*/false);
      if (done.report.passes() && !writesSource(options) && options.format != ModelFormat::Tosa)
        report.add(SKERRY_TRY(inspect(options.output, {},
                                      options.format ? options.format
                                                     : findFormatByExtension(options.output))),
                   /*showsConversion=*/false);
      SKERRY_TRY(
          report.write(formatted("{0} \u2192 {1}", options.input, options.output), console.json));
    }
    return checkAgreement(done.report);
  }

  ConvertOptions options;
  std::string calibration;
  bool verifies = false;
  Checks checks;
  Report report;
  ProgressBar progress;
};

} // namespace

const CommandKind kConvert = {"convert", "optimize or quantize a model, and write it in any format",
                              R"(usage: skerry convert MODEL -o OUTPUT [options]

MODEL is a SavedModel folder, a GraphDef (.pb or .pbtxt), a Keras file, a .tflite, a .mlir file, or
StableHLO from JAX or PyTorch.

examples:
  skerry convert resnet50/ -o resnet50.tflite
  skerry convert resnet50/ --quantize int8 --calibration photos/ --scale 255 -o resnet50.tflite
  skerry convert frozen.pb --input image=1,224,224,3 --output logits -o model.tflite
)",
                              createCommand<Convert>};

} // namespace skerry::tools
