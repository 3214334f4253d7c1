#include "api/convert.h"

#include "api/compile.h"
#include "api/model_file.h"
#include "dialects/tf_saved_model/ops.h"
#include "dialects/tf_type/types.h"
#include "dialects/tfl/model_attributes.h"
#include "export/export.h"
#include "formats/tflite/writer.h"

#include <future>

namespace skerry {

static Expected<OutputFormat> chooseFormat(const ConvertOptions &options) {
  if (options.format)
    return *options.format;
  if (StringRef(options.output).ends_with_insensitive(".tflite"))
    return OutputFormat::Tflite;
  if (StringRef(options.output).ends_with_insensitive(".mlir"))
    return OutputFormat::Mlir;
  return fail("{0}: its name does not tell the format\nEnd it in .tflite or .mlir, or add --to.",
              options.output);
}

static Error compile(const ImportedModel &model, const ConvertOptions &options,
                     OutputFormat format) {
  SKERRY_TRY(prepare(model));
  if (format != OutputFormat::Tflite)
    return Error::success();
  return lowerToLite(*model.module, {options.allowFlex, options.allowCustom});
}

static ConvertSummary summarize(ModuleOp module) {
  using namespace tf_saved_model;
  ConvertSummary summary;
  for (auto function : module.getOps<FuncOp>()) {
    function.getBody().walk([&](Operation *op) {
      summary.opCount +=
          !op->hasTrait<OpTrait::ConstantLike>() && !op->hasTrait<OpTrait::IsTerminator>();
    });
    if (!function.isPublic() || function.isExternal() || isInitializer(function))
      continue;
    SignatureSummary &signature = summary.signatures.emplace_back();
    signature.key = isExported(function) ? getExportedNames(function).front() : function.getName();
    auto portOf = [](StringRef key, Value value) {
      return SignatureSummary::Port{
          (key.empty() ? tfl::findTensorName(value).value_or("") : key).str(),
          describeType(value.getType())};
    };
    for (auto [index, argument] : llvm::enumerate(function.getArguments()))
      if (!function.getArgAttr(index, kBoundInput))
        signature.inputs.push_back(portOf(getInputKey(function, index), argument));
    for (auto [index, value] : llvm::enumerate(function.back().getTerminator()->getOperands()))
      signature.outputs.push_back(portOf(getOutputKey(function, index), value));
  }
  return summary;
}

static Expected<ConvertSummary> compileAndWrite(const ImportedModel &model,
                                                const ConvertOptions &options, OutputFormat format,
                                                OutputFile &file) {
  SKERRY_TRY(at(options.input, compile(model, options, format)));
  ConvertSummary summary = summarize(*model.module);
  summary.skippedSignatures = model.skippedSignatures;
  if (format == OutputFormat::Mlir) {
    SKERRY_TRY(exportMlir(*model.module, file));
    return summary;
  }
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
  SKERRY_TRY(formats::lite::writeModel(lite, file));
  return summary;
}

Expected<ConvertSummary> convert(const ConvertOptions &options) {
  OutputFormat format = SKERRY_TRY(chooseFormat(options));
  SKERRY_TRY(checkIsNotInput(options.output, options.input));

  std::unique_ptr<MLIRContext> context = createContext();
  ImportedModel model = SKERRY_TRY(importModel(*context, options.input, options.selection));
  std::unique_ptr<OutputFile> file = SKERRY_TRY(OutputFile::create(options.output));

  // The passes use one core, so the checksums cost no time on another.
  std::future<Error> checksums;
  if (model.checkpoint)
    checksums = std::async(std::launch::async, [&] { return model.checkpoint->verify(); });
  Expected<ConvertSummary> summary = compileAndWrite(model, options, format, *file);
  if (Error corrupt = checksums.valid() ? checksums.get() : Error::success()) {
    consumeError(summary.takeError()); // it may be no more than a symptom
    return corrupt;
  }
  if (summary)
    summary->outputBytes = SKERRY_TRY(file->commit());
  return summary;
}

} // namespace skerry
