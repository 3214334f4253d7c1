#include "api/convert.h"

#include "api/compile.h"
#include "api/exchange_output.h"
#include "api/fit_device.h"
#include "api/graph_output.h"
#include "api/mlir_text.h"
#include "api/model_file.h"
#include "api/quantize.h"
#include "api/refusal.h"
#include "api/removed_checks.h"
#include "api/saved_model_folder.h"
#include "api/slowdown.h"
#include "api/unsupported_ops.h"
#include "backends/tflite/devices/arena.h"
#include "backends/tflite/devices/c_source.h"
#include "backends/tflite/devices/tiling.h"
#include "backends/tflite/export/export.h"
#include "eval/describe_signatures.h"
#include "formats/tflite/task_metadata.h"
#include "formats/tflite/writer.h"
#include "targets/target.h"

#include "llvm/Support/BuryPointer.h"
#include "llvm/Support/Path.h"

#include <future>

namespace skerry {

bool writesSource(const ConvertOptions &options) {
  std::string extension = llvm::sys::path::extension(options.output).lower();
  return !options.format && (extension == ".cc" || extension == ".cpp");
}

bool writesBytecode(const ConvertOptions &options) {
  return StringRef(options.output).ends_with_insensitive(".mlirbc");
}

static Expected<ModelFormat> chooseFormat(const ConvertOptions &options) {
  if (writesSource(options))
    return ModelFormat::Tflite;
  if (std::optional<ModelFormat> format =
          options.format ? options.format : findFormatByExtension(options.output))
    return *format;
  if (writesBytecode(options))
    return fail("{0}: its name does not tell the format\nAdd --to stablehlo or --to tosa.",
                options.output);
  return fail(
      "{0}: its name does not tell the format\nEnd it in .tflite, .pb or .mlir, or add --to.",
      options.output);
}

/// A model that is to be quantized goes the way of a .tflite.
static Expected<QuantizeOptions> compileForExchange(const ImportedModel &model,
                                                    const ConvertOptions &options,
                                                    ModelFormat format, DeviceReport &report) {
  SKERRY_TRY(checkExchangeOptions(options, format));
  if (!options.quantize.mode) {
    SKERRY_TRY(prepareModel(model));
    return options.quantize;
  }
  SKERRY_TRY(prepareModel(model, /*isForLite=*/true));
  if (format == ModelFormat::Tosa)
    report.fixedBatches = SKERRY_TRY(makeStatic(*model.module));
  QuantizeOptions quantize = options.quantize;
  quantize.prefersIntegers = true;
  quantize = SKERRY_TRY(prepareForQuantization(*model.module, quantize));
  SKERRY_TRY(lowerToLite(model, {}));
  return quantize;
}

/// Returns how to quantize the model, which also depends on how it was trained.
static Expected<QuantizeOptions> compile(const ImportedModel &model, const ConvertOptions &options,
                                         ModelFormat format, DeviceReport &report) {
  if (isExchangeFormat(format))
    return compileForExchange(model, options, format, report);
  if (format != ModelFormat::Tflite) {
    if (options.device.isGiven() || !options.labels.empty())
      return fail("--target, --runtime, --max-arena and --labels are for a .tflite\nWrite one, or "
                  "leave them out.");
    SKERRY_TRY(prepareModel(model));
    return options.quantize;
  }
  LiteRequest request{
      options.input, std::nullopt, options.selection, {options.allowFlex, options.allowCustom}};
  Device device = options.device;
  if (writesSource(options) && device.target.empty())
    device.target = "micro";
  SKERRY_TRY(chooseDevice(*model.module, device));
  if (writesSource(options) && !Target::of(*model.module).hasArena)
    return fail("C++ source is for the target micro\nWrite a .tflite for {0}.", device.target);
  QuantizeOptions quantize = SKERRY_TRY(adaptToDevice(*model.module, options.quantize));
  SKERRY_TRY(explainRefusal(prepareForTarget(model).moveInto(report.fixedBatches), request));
  quantize = SKERRY_TRY(prepareForQuantization(*model.module, quantize));
  SKERRY_TRY(
      explainRefusal(lowerToLite(model, request.allowed, /*staysFloat=*/!quantize.mode), request));
  return quantize;
}

static ConvertSummary summarize(ModuleOp module) {
  return {.signatures = describeSignatures(module), .opCount = countOps(module)};
}

static Expected<ConvertSummary> quantizeAndSummarize(ModuleOp module,
                                                     const QuantizeOptions &options) {
  if (!options.mode)
    return summarize(module);
  double floatNanoseconds = estimateTotalNanoseconds(module);
  QuantizeReport report = SKERRY_TRY(quantizeModel(module, options));
  ConvertSummary summary = summarize(module);
  summary.quantization = std::move(report);
  if (!Target::of(module).kernels)
    summary.slowdown = findSlowdown(module, floatNanoseconds);
  return summary;
}

static Error addLabels(formats::lite::Model &lite, const ConvertOptions &options) {
  if (options.pictures.isBgr)
    return fail("MediaPipe gives a model red, green and blue\nLeave out --labels or --bgr.");
  InputFile labels = SKERRY_TRY(openInput(options.labels));
  return at(options.input,
            formats::lite::addClassifierMetadata(lite, labels->getBuffer(), options.pictures.mean,
                                                 options.pictures.scale));
}

static Error writeSource(const formats::lite::Model &lite, const ConvertOptions &options,
                         uint64_t arenaBytes, Output &file) {
  SmallString<128> path(options.output);
  llvm::sys::path::replace_extension(path, ".h");
  devices::CSource source{llvm::sys::path::filename(path), lite, arenaBytes};
  SKERRY_TRY(devices::CSource::checkName(source.header));
  SKERRY_TRY(checkIsNotInput(path, options.input));
  SKERRY_TRY(checkIsNotInput(path, options.labels));
  std::unique_ptr<OutputFile> header = SKERRY_TRY(OutputFile::create(path));
  SKERRY_TRY(source.writeHeader(*header));
  SKERRY_TRY(source.writeArray(file));
  return header->commit().takeError();
}

/// Also counts the operators of the file, of which an op of the IR may be none.
static Error writeTflite(ModuleOp module, const ConvertOptions &options, Output &file,
                         ConvertSummary &summary) {
  SKERRY_TRY(atModel(options.input, checkFitsDevice(module)));
  if (options.device.maxArena)
    summary.device.strips =
        SKERRY_TRY(atModel(options.input, devices::tileToFit(module, *options.device.maxArena)));
  formats::lite::Model lite = SKERRY_TRY(
      atModel(options.input, exportTflite(module, {.allowsFlex = options.allowFlex,
                                                   .allowsCustom = options.allowCustom})));
  summary.opCount = 0;
  for (const formats::lite::Subgraph &subgraph : lite.subgraphs) {
    summary.opCount += subgraph.operators.size();
    for (const formats::lite::Operator &op : subgraph.operators)
      if (!op.customCode.empty() && !llvm::is_contained(summary.foreignOps, op.customCode))
        summary.foreignOps.push_back(op.customCode);
  }
  if (Target::of(module).hasArena)
    summary.device.arenaBytes = devices::planArena(lite);
  if (!options.labels.empty())
    SKERRY_TRY(addLabels(lite, options));
  return writesSource(options)
             ? writeSource(lite, options, summary.device.arenaBytes.value_or(0), file)
             : formats::lite::writeModel(lite, file);
}

/// A SavedModel goes to `folder`, and any other format to `file`.
static Expected<ConvertSummary> compileAndWrite(const ImportedModel &model,
                                                const ConvertOptions &options, ModelFormat format,
                                                OutputFile *file, OutputFolder *folder) {
  CheckTracker checks(*model.module);
  DeviceReport device;
  QuantizeOptions quantize =
      SKERRY_TRY(atModel(options.input, compile(model, options, format, device)));
  ConvertSummary summary =
      SKERRY_TRY(atModel(options.input, quantizeAndSummarize(*model.module, quantize)));
  summary.device = std::move(device);
  summary.skippedSignatures = model.skippedSignatures;
  switch (format) {
  case ModelFormat::Tflite:
    SKERRY_TRY(writeTflite(*model.module, options, *file, summary));
    break;
  case ModelFormat::Mlir:
    SKERRY_TRY(exportMlir(*model.module, *file));
    break;
  case ModelFormat::GraphDef:
    summary.renamedPorts = SKERRY_TRY(atModel(
        options.input,
        writeGraphDef(model, StringRef(options.output).ends_with_insensitive(".pbtxt"), *file)));
    break;
  case ModelFormat::Stablehlo:
  case ModelFormat::Tosa:
    summary.slowdown.reset(); // which is about LiteRT
    SKERRY_TRY(atModel(options.input, writeExchangeFormat(model, options, format, *file, summary)));
    break;
  case ModelFormat::SavedModel:
    SKERRY_TRY(atModel(options.input, writeSavedModel(model, *folder)));
    break;
  }
  summary.removedChecks = checks.findRemoved(*model.module);
  return summary;
}

Expected<ConvertSummary> convert(const ConvertOptions &options) {
  ModelFormat format = SKERRY_TRY(chooseFormat(options));
  SKERRY_TRY(checkIsNotInput(options.output, options.input));
  SKERRY_TRY(checkIsNotInput(options.output, options.labels));
  SKERRY_TRY(
      checkOptions(options.quantize, format == ModelFormat::Tflite || isExchangeFormat(format)));

  std::unique_ptr<MLIRContext> context = createContext();
  ImportedModel model = SKERRY_TRY(importModel(*context, options.input, options.selection));
  model.keepsXlaCalls = format != ModelFormat::Tflite && !isExchangeFormat(format);
  std::unique_ptr<OutputFile> file;
  std::unique_ptr<OutputFolder> folder;
  if (format == ModelFormat::SavedModel)
    folder = SKERRY_TRY(OutputFolder::create(options.output, kGraphFiles));
  else
    file = SKERRY_TRY(OutputFile::create(options.output));

  // The passes use one core, so the checksums cost no time on another.
  std::future<Error> checksums;
  if (model.checkpoint)
    checksums = std::async(std::launch::async, [&] { return model.checkpoint->verify(); });
  Expected<ConvertSummary> summary =
      compileAndWrite(model, options, format, file.get(), folder.get());
  if (Error corrupt = checksums.valid() ? checksums.get() : Error::success()) {
    consumeError(summary.takeError()); // it may be no more than a symptom
    return corrupt;
  }
  if (summary)
    summary->outputBytes = SKERRY_TRY(file ? file->commit() : folder->commit());
  if (options.leaksMemory) {
    llvm::BuryPointer(std::make_unique<ImportedModel>(std::move(model)));
    llvm::BuryPointer(std::move(context));
  }
  return summary;
}

} // namespace skerry
