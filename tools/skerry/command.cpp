#include "skerry/command.h"

#include "api/unsupported_ops.h"
#include "skerry/json.h"
#include "skerry/version.h"
#include "support/spelling.h"
#include "support/text.h"

namespace skerry::tools {

static void printUsage(llvm::raw_ostream &out) {
  out << "skerry compiles TensorFlow, Keras, JAX and PyTorch models.\n\n"
         "usage: skerry COMMAND [options]\n\ncommands:\n";
  for (const CommandKind *kind : kCommands)
    out << formatted("  {0,-12}{1}\n", kind->name, kind->summary);
  out << R"(
examples:
  skerry convert resnet50/ -o resnet50.tflite
  skerry inspect resnet50.tflite --report resnet50.html
  skerry convert --help
  skerry --version

The exit status is 0 on success, and 1 after an error or if two models differ.
)";
}

std::vector<Flag> makeAllFlags(Command &command, Console &console) {
  std::vector<Flag> flags = command.makeFlags();
  if (!flags.empty()) {
    flags.push_back(
        makeSwitch("--json", "print the result, or the error, as one JSON object", console.isJson));
    flags.push_back(makeSwitch("--quiet", "print nothing but errors", console.isQuiet));
  }
  return flags;
}

static Error run(const CommandKind &kind, ArrayRef<StringRef> words) {
  std::unique_ptr<Command> command = kind.create();
  Console console;
  std::vector<Flag> flags = makeAllFlags(*command, console);
  if (llvm::any_of(words, asksForHelp)) {
    printFlags(flags, llvm::outs() << kind.usage << (flags.empty() ? "" : "\noptions:\n"));
    return Error::success();
  }
  Expected<SmallVector<StringRef>> operands = parseFlags(words, flags);
  Error error = operands ? command->run(*operands, console) : operands.takeError();
  if (!llvm::is_contained(words, "--json"))
    return error;
  if (error) {
    std::vector<UnsupportedOp> ops;
    std::string message = takeMessage(std::move(error), ops);
    console.json["error"] = toText(message);
    console.json["unsupported_ops"] = ops;
    error = llvm::createStringError(message);
  }
  llvm::outs() << formatted("{0:2}\n", llvm::json::Value(std::move(console.json)));
  return error;
}

Error runCommand(ArrayRef<StringRef> words) {
  constexpr StringRef kExample = "Try: skerry convert MODEL -o model.tflite";
  if (words.empty())
    return fail("there is no command\n{0}", kExample);
  StringRef name = words.consume_front();
  if (name == "help" && !words.empty())
    return runCommand({words.front(), "--help"});
  SmallVector<StringRef> names = {"--help", "--version"};
  for (const CommandKind *kind : kCommands) {
    if (kind->name == name)
      return run(*kind, words);
    names.push_back(kind->name);
  }
  if (name == "--version")
    llvm::outs() << "skerry " SKERRY_VERSION "\n";
  else if (name == "help" || asksForHelp(name))
    printUsage(llvm::outs());
  else
    return fail("{0} is not a command{1}\n{2}", quote(name), suggest(name, names), kExample);
  return Error::success();
}

} // namespace skerry::tools
