// The drop-in tool `flatbuffer_translate`, which translates between .tflite files and `tfl` IR.
#include "backends/tflite/export/export.h"
#include "compat/tools.h"
#include "compat/translation.h"
#include "formats/tflite/reader.h"
#include "formats/tflite/writer.h"
#include "frontends/tflite/model.h"

namespace skerry::tools {

namespace cl = llvm::cl;

Error runFlatbufferTranslate(int argc, char **argv) {
  Translation translation;
  cl::opt<bool> writes("mlir-to-tflite-flatbuffer", cl::desc("Write a .tflite"));
  cl::opt<bool> builtin("emit-builtin-tflite-ops", cl::desc("Allow builtin ops"), cl::init(true));
  cl::opt<bool> flex("emit-select-tf-ops", cl::desc("Write TensorFlow's ops as Flex ops"));
  cl::opt<bool> custom("emit-custom-ops", cl::desc("Write other ops as custom ops"));
  cl::opt<bool> strips("strip-debug-info",
                       cl::desc("Number the inner tensors instead of naming them"));
  cl::opt<bool> offsets("use-buffer-offset",
                        cl::desc("Locate data by offsets, as a file above 2 GB does"));
  cl::opt<bool> repeats("disable-buffer-deduping", cl::desc("Give equal constants a buffer each"));

  cl::opt<bool> reads("tflite-flatbuffer-to-mlir", cl::desc("Read a .tflite"));
  cl::list<std::string> inputs("input-arrays", cl::desc("The tensors to start from"),
                               cl::CommaSeparated);
  cl::list<std::string> outputs("output-arrays", cl::desc("The tensors to return"),
                                cl::CommaSeparated);
  cl::opt<bool> prunes("experimental-prune-unreachable-nodes-unconditionally",
                       cl::desc("Drop what the outputs do not need"));
  cl::opt<bool> external("use-external-constant",
                         cl::desc("Leave the constants' data in the file"));
  translation.parseFlags(argc, argv, "Translates between .tflite and IR\n");
  if (reads == writes)
    return fail("the direction is not clear\nGive --mlir-to-tflite-flatbuffer or "
                "--tflite-flatbuffer-to-mlir.");

  return translation.run([&](const InputFile &input, Output &output) -> Error {
    if (writes) {
      OwningOpRef<ModuleOp> module = SKERRY_TRY(translation.parseIr(input));
      return formats::lite::writeModel(
          SKERRY_TRY(exportTflite(
              *module, {builtin, flex, custom, strips, /*statesRuntimeByVersions=*/true})),
          output, {!repeats, offsets});
    }
    TfliteImportOptions options{{}, outputs, prunes, external};
    for (const std::string &name : inputs)
      options.inputs.push_back({name});
    return Translation::printIr(*SKERRY_TRY(at(input->getBufferIdentifier(),
                                               importTflite(translation.context, input, options))),
                                output);
  });
}

Error runFlatbufferToString(int argc, char **argv) {
  Translation translation;
  translation.parseFlags(argc, argv, "Prints every field of a .tflite\n");
  return translation.run([](const InputFile &input, Output &output) -> Error {
    std::string text = SKERRY_TRY(
        at(input->getBufferIdentifier(), formats::lite::describeFlatbuffer(input->getBuffer())));
    return output.writeText([&](raw_ostream &stream) { stream << text << '\n'; });
  });
}

} // namespace skerry::tools
