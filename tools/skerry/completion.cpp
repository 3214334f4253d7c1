// `skerry completion`: prints a completion script for bash, zsh or fish, from the commands' flags.
#include "skerry/command.h"
#include "support/error.h"

#include "llvm/ADT/StringExtras.h"

namespace skerry::tools {

namespace {

std::vector<Flag> flagsOf(const CommandKind &kind) {
  Console console;
  return makeAllFlags(*kind.create(), console); // only their names and help may be used
}

void printForBash(llvm::raw_ostream &out) {
  out << "_skerry() {\n  local word=${COMP_WORDS[COMP_CWORD]} choices=\n  case "
         "$COMP_CWORD:${COMP_WORDS[1]}:$word in\n  1:*) choices='--help --version";
  for (const CommandKind *kind : kCommands)
    out << ' ' << kind->name;
  out << "' ;;\n";
  for (const CommandKind *kind : kCommands) {
    out << "  *:" << kind->name << ":-*) choices='--help";
    for (const Flag &flag : flagsOf(*kind))
      out << ' ' << flag.name;
    out << "' ;;\n";
  }
  out << "  esac\n  COMPREPLY=($(compgen -W \"$choices\" -- \"$word\"))\n}\ncomplete -o default -F "
         "_skerry skerry\n";
}

/// zsh can run bash's script, once its own completion is on.
void printForZsh(llvm::raw_ostream &out) {
  printForBash(out << "(( $+functions[compdef] )) || { autoload -U compinit && compinit; }\n"
                      "autoload -U +X bashcompinit && bashcompinit\n");
}

void printForFish(llvm::raw_ostream &out) {
  for (const CommandKind *kind : kCommands) {
    out << formatted("complete -c skerry -f -n __fish_use_subcommand -a {0} -d \"{1}\"\n",
                     kind->name, kind->summary);
    for (const Flag &flag : flagsOf(*kind))
      out << formatted(
          "complete -c skerry -n '__fish_seen_subcommand_from {0}' {1} {2}{3} -d \"{4}\"\n",
          kind->name, flag.name.starts_with("--") ? "-l" : "-s", flag.name.ltrim('-'),
          flag.valueName.empty() ? "" : " -r", flag.help);
  }
}

struct Completion : Command {
  std::vector<Flag> makeFlags() override { return {}; }

  Error run(ArrayRef<StringRef> shells, Console &console) override {
    StringRef shell = shells.size() == 1 ? shells.front() : "";
    if (shell == "bash")
      printForBash(console.text());
    else if (shell == "zsh")
      printForZsh(console.text());
    else if (shell == "fish")
      printForFish(console.text());
    else
      return fail("completion takes the name of a shell\nGive bash, zsh or fish.");
    return Error::success();
  }
};

} // namespace

const CommandKind kCompletion = {"completion",
                                 "print a script that completes commands and flags in a shell",
                                 R"(usage: skerry completion bash|zsh|fish

examples:
  source <(skerry completion bash)
  source <(skerry completion zsh)
  skerry completion fish | source
)",
                                 createCommand<Completion>};

} // namespace skerry::tools
