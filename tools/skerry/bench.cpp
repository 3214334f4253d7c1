// `skerry bench`: its flags, and the figures that it prints.
#include "api/benchmark.h"
#include "skerry/command.h"
#include "skerry/json.h"
#include "support/text.h"

#include "llvm/ADT/StringExtras.h"

namespace skerry::tools {

namespace {

void print(const Benchmark &result, const Benchmark &first, llvm::raw_ostream &text) {
  text << printable(result.path) << '\n';
  for (const Port &port : result.inputs)
    text << formatted("  input    {0}  {1}\n", printable(port.key), port.describeType());
  text << formatted("  time     {0:F3} ms{1}\n", result.quickest.count() * 1000,
                    &result == &first
                        ? ""
                        : formatted(", {0:F2} times that of {1}", result.quickest / first.quickest,
                                    printable(first.path)));
  text << formatted("  size     {0}\n  memory   {1}\n", formatBytes(result.fileBytes),
                    formatBytes(result.memoryBytes));
  auto describe = [](const auto &op) { return formatted("{0} {1:P0}", op.first, op.second); };
  if (!result.slowestOps.empty())
    text << formatted("  slowest  {0}, by estimate\n",
                      llvm::join(llvm::map_range(result.slowestOps, describe), ", "));
}

llvm::json::Value describeAsJson(const Benchmark &result) {
  llvm::json::Array ops;
  for (const auto &[name, share] : result.slowestOps)
    ops.push_back(llvm::json::Object{{"op", name}, {"estimated_share", share}});
  return llvm::json::Object{
      {"path", toText(result.path)},        {"inputs", llvm::json::Array(result.inputs)},
      {"seconds", result.quickest.count()}, {"bytes", result.fileBytes},
      {"memory_bytes", result.memoryBytes}, {"slowest_ops", std::move(ops)}};
}

struct Bench : Command {
  std::vector<Flag> makeFlags() override {
    std::vector<Flag> flags = {
        {"--seconds", "N", "how long to run each model (default: 2)",
         [&](StringRef text) -> Error {
           double seconds = 0;
           if (!llvm::to_float(text, seconds) || !(seconds > 0 && seconds <= 3600))
             return fail("{0} is not a time of up to an hour\nFor example: --seconds 10",
                         quote(text));
           options.duration = Seconds(seconds);
           return Error::success();
         }},
        makeSwitch("--no-xnnpack", "use LiteRT's plain kernels", avoidsXnnpack)};
    llvm::copy_if(makeSelectionFlags(options.selection), std::back_inserter(flags),
                  [](const Flag &flag) { return flag.name == "--input"; });
    return flags;
  }

  Error run(ArrayRef<StringRef> models, Console &console) override {
    if (models.empty())
      return fail(
          "bench takes one model or more\nFor example: skerry bench float.tflite int8.tflite");
    options.models.assign(models.begin(), models.end());
    options.kernels = avoidsXnnpack ? Runtime::PlainKernels : Runtime::Xnnpack;
    std::vector<Benchmark> results = SKERRY_TRY(benchmark(options));
    for (const Benchmark &result : results)
      print(result, results.front(), console.text());
    console.text() << formatted("the quickest run of each, on one thread of {0}\n",
                                nameOf(options.kernels));
    llvm::json::Array described;
    for (const Benchmark &result : results)
      described.push_back(describeAsJson(result));
    console.json["models"] = std::move(described);
    return Error::success();
  }

  BenchmarkOptions options;
  bool avoidsXnnpack = false;
};

} // namespace

const CommandKind kBench = {"bench", "time .tflite files in LiteRT, side by side",
                            R"(usage: skerry bench MODEL.tflite... [options]

It makes up the inputs. A dynamic batch is 1, and --input gives other shapes.

examples:
  skerry bench float.tflite int8.tflite
  skerry bench bert.tflite --input ids=1,128 --seconds 10
)",
                            createCommand<Bench>};

} // namespace skerry::tools
