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

static Error runStage(ModuleOp module, void (*addPasses)(OpPassManager &)) {
  PassManager passes(module.getContext());
  passes.enableVerifier(false); // the importers verify, and the tests verify each pass
  addPasses(passes);
  return captureDiagnostics(module.getContext(), [&] { return passes.run(module); });
}

static Error compile(ModuleOp module, OutputFormat format) {
  SKERRY_TRY(runStage(module, addPreparePasses));
  if (format != OutputFormat::Tflite)
    return Error::success();
  SKERRY_TRY(runStage(module, addLowerPasses));
  if (std::vector<lower::Obstacle> obstacles = lower::findObstacles(module); !obstacles.empty())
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

static Error compileAndWrite(ModuleOp module, StringRef input, OutputFormat format,
                             OutputFile &file) {
  SKERRY_TRY(at(input, compile(module, format)));
  if (format == OutputFormat::Mlir)
    return exportMlir(module, file);
  return formats::lite::writeModel(SKERRY_TRY(at(input, exportTflite(module))), file);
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
  Error written = compileAndWrite(*model.module, options.input, format, *file);
  if (Error corrupt = checksums.valid() ? checksums.get() : Error::success()) {
    consumeError(std::move(written)); // it may be no more than a symptom
    return corrupt;
  }
  SKERRY_TRY(std::move(written));

  ConvertSummary summary = summarize(*model.module);
  summary.skippedSignatures = model.skippedSignatures;
  summary.outputBytes = SKERRY_TRY(file->commit());
  return summary;
}

} // namespace skerry
