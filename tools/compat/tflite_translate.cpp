// The drop-in tool `tf_tfl_translate`, which converts a GraphDef or `tf` IR to a .tflite file.
#include "api/compile.h"
#include "backends/tflite/export/export.h"
#include "compat/graph_flags.h"
#include "compat/quantization_flags.h"
#include "compat/tools.h"
#include "compat/translation.h"
#include "dialects/node_names.h"
#include "dialects/tf_executor/ops.h"
#include "formats/tflite/writer.h"

namespace skerry::tools {

namespace cl = llvm::cl;

static Error checkHasNoLegacyControlFlow(ModuleOp module) {
  std::string place;
  module.walk([&](tf_executor::MergeOp merge) { place = describePlace(merge.getLoc()); });
  return place.empty()
             ? Error::success()
             : fail("{0}: it is TF1 control flow\nLeave out -tf-upgrade-legacy=false.", place);
}

Error runTfliteTranslate(int argc, char **argv) {
  Translation translation;
  GraphFlags flags;
  QuantizationFlags quantization;
  cl::opt<bool> readsIr("input-mlir", cl::desc("Read IR instead of a text GraphDef"));
  cl::opt<bool> writesIr("output-mlir", cl::desc("Write IR instead of a .tflite"));
  cl::opt<bool> flex("emit-select-tf-ops", cl::desc("Write TensorFlow's ops as Flex ops"));
  cl::opt<bool> custom("emit-custom-ops", cl::desc("Write other ops as custom ops"));
  cl::opt<bool> unrolls("unfold_batchmatmul", cl::Hidden); // the result would only be slower
  translation.parseFlags(argc, argv, "Converts GraphDef text to .tflite\n");
  if (!readsIr && !flags.isFunction && flags.outputs.empty() && flags.controlOutputs.empty())
    return fail("the graph has no outputs\nName them with -tf-output-arrays.");
  flags.prunes = true;

  return translation.run([&](const InputFile &input, Output &output) -> Error {
    ImportedModel model{SKERRY_TRY(readsIr ? translation.parseIr(input)
                                           : flags.import(translation.context, input))};
    if (!flags.upgradesLegacy)
      SKERRY_TRY(checkHasNoLegacyControlFlow(*model.module));
    SKERRY_TRY(quantization.takeRanges(*model.module));
    SKERRY_TRY(prepareModel(model, /*isForLite=*/true));
    SKERRY_TRY(lowerToLite(model, {flex, custom || !flags.customOps.empty()}));
    SKERRY_TRY(quantization.quantize(*model.module));
    if (writesIr)
      return Translation::printIr(*model.module, output);
    return formats::lite::writeModel(SKERRY_TRY(exportTflite(*model.module)), output);
  });
}

} // namespace skerry::tools
