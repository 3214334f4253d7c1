#include "compat/translation.h"

#include "api/model_file.h"
#include "dialects/tf_type/constants.h"
#include "dialects/tfl/wide_biases.h"
#include "frontends/import.h"
#include "prepare/dialects.h"

#include "llvm/ADT/StringExtras.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/IR/AsmState.h"

namespace skerry::tools {

Translation::Translation() {
  DialectRegistry registry;
  registerDialects(registry);
  registry.insert<cf::ControlFlowDialect>();
  context.appendDialectRegistry(registry);
  context.printOpOnDiagnostic(false);
}

void Translation::parseFlags(int argc, char **argv, StringRef overview) {
  registerAsmPrinterCLOptions();
  llvm::cl::ParseCommandLineOptions(argc, argv, overview);
}

Error Translation::run(Translate translate) {
  if (outputPath != "-")
    SKERRY_TRY(checkIsNotInput(outputPath, inputPath));
  InputFile input;
  if (inputPath != "-")
    input = SKERRY_TRY(openInput(inputPath.getValue()));
  else
    input = SKERRY_TRY(llvm::errorOrToExpected(llvm::MemoryBuffer::getSTDIN()));

  std::string result;
  OutputBuffer buffer(result);
  StringRef text = input->getBuffer(), name = input->getBufferIdentifier();
  if (!splitsInput)
    SKERRY_TRY(translate(input, buffer));
  else
    for (StringRef part : llvm::split(text, "// -----")) {
      std::string lines(text.take_front(part.begin() - text.begin()).count('\n'),
                        '\n'); // keeps the line numbers
      SKERRY_TRY(translate(llvm::MemoryBuffer::getMemBufferCopy(lines + part.str(), name), buffer));
    }

  if (outputPath == "-") {
    llvm::outs() << result;
    return Error::success();
  }
  std::unique_ptr<OutputFile> file = SKERRY_TRY(OutputFile::create(outputPath));
  SKERRY_TRY(file->writeAt(0, result));
  return file->commit().takeError();
}

Expected<OwningOpRef<ModuleOp>> Translation::parseIr(const InputFile &file) {
  return importMlir(context, *file);
}

Error Translation::printIr(ModuleOp module, Output &output) {
  embedWeights(module);
  tfl::narrowBiasTypes(module);
  return output.writeText([&](raw_ostream &stream) {
    module.print(stream);
    stream << '\n';
  });
}

} // namespace skerry::tools
