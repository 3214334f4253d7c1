// Writes the self-contained HTML report of a command.
#pragma once

#include "api/inspect.h"
#include "skerry/flags.h"

#include "llvm/Support/JSON.h"

namespace skerry::tools {

/// The page that `--report` asks for.
class Report {
public:
  Flag makeFlag();
  explicit operator bool() const { return !path.empty(); }

  /// Fails early if the page could not be written, or would replace a part of one of `others`,
  /// which are the command's models, samples and outputs.
  Error check(ArrayRef<StringRef> others) const;

  /// Adds what the model holds. Unless `showsConversion`, what it would convert to is left out.
  void add(const Inspection &model, bool showsConversion);

  /// `results` are those that --json prints.
  Error write(StringRef title, const llvm::json::Object &results);

private:
  std::string path;
  llvm::json::Array models;
};

} // namespace skerry::tools
