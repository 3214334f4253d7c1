#include "api/convert.h"

#include "api/compile.h"
#include "api/graph_output.h"
#include "api/loaded_model.h"
#include "api/model_file.h"
#include "api/quantize.h"
#include "api/unsupported_ops.h"
#include "export/export.h"
#include "formats/tflite/writer.h"

#include "llvm/ADT/StringSwitch.h"

#include <future>

namespace skerry {

std::optional<OutputFormat> findOutputFormat(StringRef name) {
  return llvm::StringSwitch<std::optional<OutputFormat>>(name)
      .CaseLower("tflite", OutputFormat::Tflite)
      .CaseLower("mlir", OutputFormat::Mlir)
      .CaseLower("graphdef", OutputFormat::GraphDef)
      .CaseLower("saved_model", OutputFormat::SavedModel)
      .Default(std::nullopt);
}

static Expected<OutputFormat> chooseFormat(const ConvertOptions &options) {
  if (options.format)
    return *options.format;
  if (StringRef(options.output).ends_with_insensitive(".tflite"))
    return OutputFormat::Tflite;
  if (StringRef(options.output).ends_with_insensitive(".mlir"))
    return OutputFormat::Mlir;
  if (StringRef(options.output).ends_with_insensitive(".pb") ||
      StringRef(options.output).ends_with_insensitive(".pbtxt"))
    return OutputFormat::GraphDef;
  return fail(
      "{0}: its name does not tell the format\nEnd it in .tflite, .pb or .mlir, or add --to.",
      options.output);
}

static Expected<QuantizeReport> compile(const ImportedModel &model, const ConvertOptions &options,
                                        OutputFormat format) {
  SKERRY_TRY(prepare(model, /*isForLite=*/format == OutputFormat::Tflite));
  if (format != OutputFormat::Tflite)
    return QuantizeReport();
  SKERRY_TRY(adoptTrainedRanges(*model.module, options.quantize));
  SKERRY_TRY(lowerToLite(model, {options.allowFlex, options.allowCustom},
                         /*staysFloat=*/!options.quantize.mode));
  return quantizeModel(*model.module, options.quantize);
}

static ConvertSummary summarize(ModuleOp module) {
  ConvertSummary summary{describeSignatures(module)};
  for (auto function : module.getOps<FuncOp>())
    function.getBody().walk([&](Operation *op) {
      summary.opCount +=
          !op->hasTrait<OpTrait::ConstantLike>() && !op->hasTrait<OpTrait::IsTerminator>();
    });
  return summary;
}

static Expected<ConvertSummary> compileAndWrite(const ImportedModel &model,
                                                const ConvertOptions &options, OutputFormat format,
                                                OutputFile *file, OutputFolder *folder) {
  Expected<QuantizeReport> report = compile(model, options, format);
  if (!report)
    return atModel(options.input, report.takeError());
  ConvertSummary summary = summarize(*model.module);
  summary.quantization = std::move(*report);
  summary.skippedSignatures = model.skippedSignatures;
  if (format == OutputFormat::Mlir)
    SKERRY_TRY(exportMlir(*model.module, *file));
  if (format == OutputFormat::GraphDef)
    SKERRY_TRY(
        at(options.input,
           writeGraphDef(model, StringRef(options.output).ends_with_insensitive(".pbtxt"), *file)));
  if (format == OutputFormat::SavedModel)
    SKERRY_TRY(at(options.input, writeSavedModel(model, *folder)));
  if (format != OutputFormat::Tflite)
    return summary;
  formats::lite::Model lite = SKERRY_TRY(
      at(options.input, exportTflite(*model.module, {.allowsFlex = options.allowFlex,
                                                     .allowsCustom = options.allowCustom})));
  summary.opCount = 0;
  for (const formats::lite::Subgraph &subgraph : lite.subgraphs) {
    summary.opCount += subgraph.operators.size();
    for (const formats::lite::Operator &op : subgraph.operators)
      if (!op.customCode.empty() && !llvm::is_contained(summary.foreignOps, op.customCode))
        summary.foreignOps.push_back(op.customCode);
  }
  SKERRY_TRY(formats::lite::writeModel(lite, *file));
  return summary;
}

Expected<ConvertSummary> convert(const ConvertOptions &options) {
  OutputFormat format = SKERRY_TRY(chooseFormat(options));
  SKERRY_TRY(checkIsNotInput(options.output, options.input));
  SKERRY_TRY(checkOptions(options.quantize, format == OutputFormat::Tflite));

  std::unique_ptr<MLIRContext> context = createContext();
  ImportedModel model = SKERRY_TRY(importModel(*context, options.input, options.selection));
  std::unique_ptr<OutputFile> file;
  std::unique_ptr<OutputFolder> folder;
  if (format == OutputFormat::SavedModel)
    folder =
        SKERRY_TRY(OutputFolder::create(options.output, {"saved_model.pb", "saved_model.pbtxt"}));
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
  return summary;
}

} // namespace skerry
