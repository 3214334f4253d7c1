// Converts a model through the installed C++ API.
#include "api/convert.h"

int main(int argc, char **argv) {
  if (argc != 3) {
    llvm::errs() << "usage: example MODEL OUTPUT\n";
    return 1;
  }
  llvm::ExitOnError exitOnError("example: ");
  skerry::ConvertSummary summary = exitOnError(skerry::convert({argv[1], argv[2]}));
  llvm::outs() << summary.opCount << " ops\n";
}
