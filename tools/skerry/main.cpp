// The program's entry point. It runs a drop-in tool or a subcommand, and reports the error if any.
#include "compat/tools.h"
#include "skerry/command.h"
#include "support/error.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Signals.h"
#include "llvm/Support/WithColor.h"

#include <unistd.h>

#include <csignal>

using namespace skerry;

[[noreturn]] static void stopForLackOfMemory(void *, const char *, bool) {
  constexpr StringRef kMessage =
      "skerry: error: out of memory\n  Convert the model on a machine that has more.\n";
  llvm::sys::RunInterruptHandlers(); // removes the unfinished output
  (void)write(STDERR_FILENO, kMessage.begin(), kMessage.size());
  _exit(1);
}

/// Otherwise LLVM reports a full disk in its own words, at the exit.
static Error flushResults() {
  llvm::outs().flush();
  std::error_code error = llvm::outs().error();
  llvm::outs().clear_error();
  return error ? fail("cannot print the results: {0}\nSend them somewhere else.", error.message())
               : Error::success();
}

using Tool = Error (*)(int, char **);

static bool isOpt(StringRef name) {
  return llvm::is_contained<StringRef>({"tf-opt", "litert-opt", "tf-tfrt-opt"}, name);
}

static Tool findTool(StringRef name) {
  return llvm::StringSwitch<Tool>(name)
      .Case("tf-mlir-translate", tools::runGraphTranslate)
      .Case("tf_tfl_translate", tools::runTfliteTranslate)
      .Case("tflite_convert", tools::runTfliteConvert)
      .Case("flatbuffer_translate", tools::runFlatbufferTranslate)
      .Case("flatbuffer_to_string", tools::runFlatbufferToString)
      .Default(nullptr);
}

int main(int argc, char **argv) {
  llvm::install_bad_alloc_error_handler(stopForLackOfMemory);
  llvm::install_out_of_memory_new_handler();
  std::signal(SIGXFSZ, SIG_IGN); // so that a limit on file size is an error like a full disk

  // A drop-in tool is the name of a link to the program, or else its first argument.
  StringRef name = llvm::sys::path::filename(argv[0]);
  if (!isOpt(name) && !findTool(name) && argc > 1 && (isOpt(argv[1]) || findTool(argv[1]))) {
    --argc;
    name = *++argv;
  }
  if (isOpt(name))
    return tools::runOpt(argc, argv);

  Tool tool = findTool(name);
  Error error =
      tool ? tool(argc, argv) : tools::runCommand(SmallVector<StringRef>(argv + 1, argv + argc));
  error = joinErrors(std::move(error), flushResults());
  if (!error)
    return 0;
  std::string message = toString(std::move(error));
  bool wantsNoColor = !StringRef(std::getenv("NO_COLOR")).empty();
  llvm::WithColor::error(llvm::errs(), tool ? name : "skerry", wantsNoColor)
      << llvm::join(llvm::split(message, '\n'), "\n  ") << '\n';
  return 1;
}
