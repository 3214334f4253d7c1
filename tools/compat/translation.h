// What the drop-in translators share: their common flags, reading the input and writing the output.
#pragma once

#include "dialects/ir.h"
#include "support/input_file.h"
#include "support/output_file.h"

#include "llvm/Support/CommandLine.h"

namespace skerry::tools {

/// Has the flags that all translators share. `parseFlags` also reads those that the caller
/// declared.
class Translation {
public:
  Translation();

  void parseFlags(int argc, char **argv, StringRef overview);

  using Translate = function_ref<Error(const InputFile &, Output &)>;

  /// Translates the input, or each part of it, and writes the output if all went well.
  Error run(Translate translate);

  Expected<OwningOpRef<ModuleOp>> parseIr(const InputFile &file);
  static Error printIr(ModuleOp module, Output &output);

  MLIRContext context{MLIRContext::Threading::DISABLED};

private:
  llvm::cl::opt<std::string> inputPath{llvm::cl::Positional, llvm::cl::desc("<input file>"),
                                       llvm::cl::init("-")};
  llvm::cl::opt<std::string> outputPath{"o", llvm::cl::desc("The file to write"),
                                        llvm::cl::init("-")};
  llvm::cl::opt<bool> splitsInput{"split-input-file",
                                  llvm::cl::desc("Translate each part between // ----- by itself")};
  llvm::cl::opt<bool> printsAfterAll{"print-after-all", llvm::cl::Hidden};
};

} // namespace skerry::tools
