#include "api/convert.h"

#include "api/model_file.h"
#include "dialects/diagnostics.h"
#include "dialects/tf_saved_model/ops.h"
#include "dialects/tf_type/types.h"
#include "export/export.h"
#include "formats/tflite/writer.h"
#include "passes/lower/obstacles.h"
#include "pipelines/pipelines.h"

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

static Error runStage(ModuleOp module, function_ref<void(OpPassManager &)> addPasses) {
  PassManager passes(module.getContext());
  passes.enableVerifier(false); // the importers verify, and the tests verify each pass
  addPasses(passes);
  Error error = captureDiagnostics(module.getContext(), [&] { return passes.run(module); });
  if (!error)
    return error;
  // MLIR's verifiers give no next step.
  std::string message = toString(std::move(error));
  return fail("{0}{1}", message,
              StringRef(message).contains('\n') ? "" : "\nExport the model again.");
}

static Error compile(const ImportedModel &model, const ConvertOptions &options,
                     OutputFormat format) {
  ModuleOp module = *model.module;
  SKERRY_TRY(
      runStage(module, [&](OpPassManager &passes) { addPreparePasses(passes, model.folder); }));
  if (format != OutputFormat::Tflite)
    return Error::success();
  SKERRY_TRY(runStage(module, addLowerPasses));
  if (auto obstacles = lower::findObstacles(module, {options.allowFlex, options.allowCustom});
      !obstacles.empty())
    return lower::refuse(obstacles);
  return runStage(module, addOptimizePasses);
}

static ConvertSummary summarize(ModuleOp module) {
  using namespace tf_saved_model;
  ConvertSummary summary;
  for (auto function : module.getOps<FuncOp>()) {
    function.getBody().walk([&](Operation *op) {
      summary.opCount +=
          !op->hasTrait<OpTrait::ConstantLike>() && !op->hasTrait<OpTrait::IsTerminator>();
    });
    if (!function.isPublic() || isInitializer(function))
      continue;
    SignatureSummary &signature = summary.signatures.emplace_back();
    signature.key = isExported(function) ? getExportedNames(function).front() : function.getName();
    for (auto [index, type] : llvm::enumerate(function.getArgumentTypes()))
      if (!function.getArgAttr(index, kBoundInput))
        signature.inputs.push_back({getInputKey(function, index).str(), describeType(type)});
    for (auto [index, type] : llvm::enumerate(function.getResultTypes()))
      signature.outputs.push_back({getOutputKey(function, index).str(), describeType(type)});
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
  formats::lite::Model lite = SKERRY_TRY(at(options.input, exportTflite(*model.module)));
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

  DialectRegistry registry;
  registerDialects(registry);
  MLIRContext context(registry, MLIRContext::Threading::DISABLED);
  context.printOpOnDiagnostic(false);
  ImportedModel model = SKERRY_TRY(importModel(context, options.input, options.selection));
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
