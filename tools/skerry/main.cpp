#include "compat/tools.h"
#include "skerry/commands.h"
#include "skerry/version.h"
#include "support/error.h"
#include "support/text.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Signals.h"
#include "llvm/Support/WithColor.h"

#include <unistd.h>

using namespace skerry;

constexpr StringRef kUsage = R"(skerry compiles TensorFlow models.

usage: skerry convert MODEL -o OUTPUT [options]
       skerry run MODEL --feed INPUTS.npz -o OUTPUTS.npz [options]
       skerry verify REFERENCE CANDIDATE [options]
       skerry COMMAND --help
       skerry --version
)";

static Error run(ArrayRef<StringRef> words) {
  if (words.empty())
    return fail("there is no command\nTry: skerry convert MODEL -o model.tflite");
  if (words.front() == "convert")
    return tools::runConvert(words.drop_front());
  if (words.front() == "run")
    return tools::runRun(words.drop_front());
  if (words.front() == "verify")
    return tools::runVerify(words.drop_front());
  if (words.front() == "--version")
    llvm::outs() << "skerry " SKERRY_VERSION "\n";
  else if (llvm::is_contained({"--help", "-h", "help"}, words.front()))
    llvm::outs() << kUsage;
  else
    return fail("{0} is not a command\nTry: skerry convert MODEL -o model.tflite",
                quote(words.front()));
  return Error::success();
}

[[noreturn]] static void stopForLackOfMemory(void *, const char *, bool) {
  constexpr StringRef kMessage =
      "skerry: error: out of memory\n  Convert the model on a machine that has more.\n";
  llvm::sys::RunInterruptHandlers(); // removes the unfinished output
  (void)write(STDERR_FILENO, kMessage.begin(), kMessage.size());
  _exit(1);
}

int main(int argc, char **argv) {
  llvm::install_bad_alloc_error_handler(stopForLackOfMemory);
  llvm::install_out_of_memory_new_handler();

  StringRef name = llvm::sys::path::filename(argv[0]);
  if (name.ends_with("-opt"))
    return tools::runOpt(argc, argv);

  auto *translate = llvm::StringSwitch<Error (*)(int, char **)>(name)
                        .Case("tf-mlir-translate", tools::runGraphTranslate)
                        .Case("tf_tfl_translate", tools::runTfliteTranslate)
                        .Case("flatbuffer_translate", tools::runFlatbufferTranslate)
                        .Case("flatbuffer_to_string", tools::runFlatbufferToString)
                        .Default(nullptr);
  Error error =
      translate ? translate(argc, argv) : run(SmallVector<StringRef>(argv + 1, argv + argc));
  if (!error)
    return 0;
  std::string message = toString(std::move(error));
  llvm::WithColor::error(llvm::errs(), translate ? name : "skerry")
      << llvm::join(llvm::split(message, '\n'), "\n  ") << '\n';
  return 1;
}
