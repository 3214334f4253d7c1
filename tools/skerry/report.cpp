#include "skerry/report.h"

#include "api/model_file.h"
#include "skerry/json.h"
#include "skerry/page.h"
#include "support/output_file.h"
#include "support/temporary.h"

#include "llvm/ADT/StringExtras.h"

namespace skerry::tools {

Flag Report::makeFlag() {
  return makeText("--report", "FILE.html",
                  "also write a page with the graphs, their costs and errors", path);
}

Error Report::check(ArrayRef<StringRef> others) const {
  if (path.empty())
    return Error::success();
  if (!StringRef(path).ends_with_insensitive(".html") &&
      !StringRef(path).ends_with_insensitive(".htm"))
    return fail("{0}: a report is a web page\nEnd its name in .html.", path);
  for (StringRef other : others) {
    if (resolvePath(other) == resolvePath(path))
      return fail("{0}: the report would replace {1}\nGive --report another path.", path, other);
    SKERRY_TRY(checkIsNotInput(path, other));
  }
  return OutputFile::create(path).takeError();
}

void Report::add(const Inspection &model, bool showsConversion) {
  llvm::json::Object object = toObject(model, /*hasGraphs=*/true);
  if (model.source && !showsConversion) {
    object["tflite"] = nullptr;
    object["refusal"] = "";
  }
  models.push_back(std::move(object));
}

Error Report::write(StringRef title, const llvm::json::Object &results) {
  llvm::json::Value data = llvm::json::Object{{"title", toText(title)},
                                              {"models", std::move(models)},
                                              {"results", llvm::json::Object(results)}};
  std::unique_ptr<OutputFile> file = SKERRY_TRY(OutputFile::create(path));
  SKERRY_TRY(file->writeText([&](llvm::raw_ostream &out) {
    auto [head, tail] = StringRef(kPage).split("$DATA");
    out << head;
    // With no "<", nothing in the data can end the element that holds it.
    std::string text = formatted("{0}", data);
    out << llvm::join(llvm::split(text, '<'), "\\u003c");
    out << tail;
  }));
  return file->commit().takeError();
}

} // namespace skerry::tools
