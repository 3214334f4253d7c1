#include "skerry/flags.h"

#include "support/error.h"
#include "support/spelling.h"
#include "support/text.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Format.h"

namespace skerry::tools {

Flag makeText(StringRef name, StringRef valueName, StringRef help, std::string &text) {
  return {name, valueName, help, [&text](StringRef value) -> Error {
            text = value;
            return Error::success();
          }};
}

Flag makeSwitch(StringRef name, StringRef help, bool &isSet) {
  return {name, "", help, [&isSet](StringRef) -> Error {
            isSet = true;
            return Error::success();
          }};
}

Expected<SmallVector<StringRef>> parseFlags(ArrayRef<StringRef> words, ArrayRef<Flag> flags) {
  SmallVector<StringRef> others;
  while (!words.empty()) {
    StringRef word = words.consume_front();
    if (word == "--") {
      llvm::append_range(others, words);
      break;
    }
    if (!word.starts_with("-")) {
      others.push_back(word);
      continue;
    }
    auto [name, value] = word.split('=');
    const Flag *flag =
        llvm::find_if(flags, [&](const Flag &candidate) { return candidate.name == name; });
    if (flag == flags.end())
      return fail("there is no flag {0}{1}\nAdd --help to see those that there are.", quote(name),
                  suggest(name, llvm::map_to_vector(flags, std::mem_fn(&Flag::name))));
    if (flag->valueName.empty() && name != word)
      return fail("{0} takes no value\nWrite just {0}.", name);
    if (!flag->valueName.empty() && name == word && !words.empty())
      value = words.consume_front();
    if (!flag->valueName.empty() && value.empty())
      return fail("{0} needs a value\nWrite {0} {1}.", name, flag->valueName);
    SKERRY_TRY(flag->apply(value));
  }
  return others;
}

void printFlags(ArrayRef<Flag> flags, llvm::raw_ostream &stream) {
  auto spell = [](const Flag &flag) { return (flag.name + " " + flag.valueName).str(); };
  size_t width = 0;
  for (const Flag &flag : flags)
    width = std::max(width, spell(flag).size());
  for (const Flag &flag : flags)
    stream << "  " << llvm::left_justify(spell(flag), width) << "  " << flag.help << '\n';
}

std::optional<Shape> parseShape(StringRef text) {
  Shape shape;
  text = text.trim().ltrim("[(").rtrim(")]").trim();
  if (text.empty())
    return shape;
  text.consume_back(","); // as in Python's (5,)
  for (StringRef item : llvm::split(text, ',')) {
    item = item.trim();
    int64_t &size = shape.emplace_back(kDynamicDim);
    if (item != "?" && item != "-1" && !item.equals_insensitive("none") &&
        (item.getAsInteger(10, size) || size < 0))
      return std::nullopt;
  }
  return shape;
}

/// The entry for the input `name`, which --input and --constant may both fill in.
static InputChoice &inputNamed(StringRef name, Selection &selection) {
  auto found = llvm::find_if(selection.inputs,
                             [&](const InputChoice &input) { return input.name == name.trim(); });
  return found != selection.inputs.end()
             ? *found
             : selection.inputs.emplace_back(InputChoice{name.trim().str()});
}

static Error addInput(StringRef text, Selection &selection) {
  auto [name, sizes] = text.rsplit('=');
  InputChoice &input = inputNamed(name, selection);
  if (!text.contains('='))
    return Error::success();
  if (input.shape)
    return fail("--input {0} is given twice\nName each input once.", printable(name));
  input.shape = parseShape(sizes);
  if (!input.shape)
    return fail("--input {0}: {1} is not a shape\nWrite its sizes as in 1,224,224,3, with ? for a "
                "dynamic one.",
                printable(name), quote(sizes));
  return Error::success();
}

static Error addConstant(StringRef text, Selection &selection) {
  auto [name, value] = text.split('=');
  if (!text.contains('=') || std::exchange(inputNamed(name, selection).constant, value.str()))
    return fail("--constant {0} needs exactly one value\nWrite it as in is_training=false.",
                printable(name));
  return Error::success();
}

/// Adds a flag's value to `list`, unless it is there.
static auto addingTo(std::vector<std::string> &list) {
  return [&list](StringRef value) -> Error {
    if (!llvm::is_contained(list, value.trim()))
      list.push_back(value.trim().str());
    return Error::success();
  };
}

std::vector<Flag> makeSelectionFlags(Selection &selection) {
  return {
      {"--signature", "KEY", "a SavedModel's signature to take; may be repeated",
       addingTo(selection.signatures)},
      makeSwitch("--all-signatures", "take every signature", selection.allSignatures),
      {"--tags", "A,B", "the tags of a SavedModel's graph",
       [&](StringRef tags) -> Error {
         for (StringRef tag : llvm::split(tags, ','))
           SKERRY_TRY(addingTo(selection.tags)(tag));
         return Error::success();
       }},
      {"--input", "NAME[=SHAPE]", "an input, as in x=1,224,224,3 or x=?,128; may be repeated",
       [&](StringRef text) { return addInput(text, selection); }},
      {"--constant", "NAME=VALUE", "pin an input, as in is_training=false; may be repeated",
       [&](StringRef text) { return addConstant(text, selection); }},
      {"--output", "NAME", "an output; may be repeated", addingTo(selection.outputs)},
      makeSwitch("--channels-last", "make the NCHW inputs and outputs of rank 4 NHWC",
                 selection.hasChannelsLast),
      makeSwitch("--narrow", "compute in float32 where the model has float64",
                 selection.narrowsFloats),
  };
}

} // namespace skerry::tools
