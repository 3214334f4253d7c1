// The drop-in tool `tf-mlir-translate`, which translates between GraphDefs and IR.

#include "backends/tensorflow/export/graph_def.h"
#include "backends/tensorflow/export/serving_graph.h"
#include "compat/graph_flags.h"
#include "compat/tools.h"
#include "compat/translation.h"

#include <google/protobuf/text_format.h>

namespace skerry::tools {

namespace cl = llvm::cl;

Error runGraphTranslate(int argc, char **argv) {
  Translation translation;
  GraphFlags flags;
  cl::opt<bool> reads("graphdef-to-mlir", cl::desc("Read a GraphDef: text, or a .pb"));
  cl::alias readsToo("graphdef-to-splatted-mlir", cl::aliasopt(reads),
                     cl::desc("The same: constants keep their values"));
  cl::opt<bool> writes("mlir-to-graphdef", cl::desc("Write a text GraphDef"));
  cl::opt<bool> inLibrary("tf-export-entry-func-to-flib",
                          cl::desc("Write @main as a function too"));
  cl::opt<bool> originalNames("tf-export-original-func-name",
                              cl::desc("Give functions the names that they were imported with"));
  cl::opt<bool> forSession(
      "tf-export-for-session",
      cl::desc("Write placeholders and outputs that a session can feed and fetch"));
  translation.parseFlags(argc, argv, "Translates between GraphDef text and IR\n");
  if (reads == writes)
    return fail("the direction is not clear\nGive --graphdef-to-mlir or --mlir-to-graphdef.");

  return translation.run([&](const InputFile &input, Output &output) -> Error {
    if (reads)
      return Translation::printIr(*SKERRY_TRY(flags.import(translation.context, input)), output);
    OwningOpRef<ModuleOp> module = SKERRY_TRY(translation.parseIr(input));
    proto::GraphDef graph =
        forSession ? SKERRY_TRY(exportFrozenGraph(*module)).graph
                   : SKERRY_TRY(exportFunctionGraph(*module, {inLibrary, originalNames}));
    std::string text;
    google::protobuf::TextFormat::PrintToString(graph, &text);
    return output.writeText([&](raw_ostream &stream) { stream << text; });
  });
}

} // namespace skerry::tools
