// `skerry inspect`: its flags, and how it prints what a model holds.
#include "api/inspect.h"

#include "skerry/command.h"
#include "skerry/device.h"
#include "skerry/dot.h"
#include "skerry/json.h"
#include "skerry/report.h"
#include "skerry/signatures.h"
#include "support/text.h"

#include "llvm/ADT/StringExtras.h"

namespace skerry::tools {

namespace {

/// "950", "8.2 G".
std::string formatCount(uint64_t count) {
  std::string text = formatBytes(count);
  return StringRef(text).drop_back().rtrim().str();
}

void printFact(llvm::raw_ostream &out, StringRef name, const Twine &value) {
  out << formatted("  {0,-18}{1}\n", name, value.str());
}

void printOutline(const Outline &outline, llvm::raw_ostream &out) {
  SmallVector<std::string> types;
  for (const auto &[type, total] : outline.weights)
    types.push_back(formatted("{0} {1}", formatCount(total.count), type));
  printFact(out, "weights",
            formatBytes(outline.total().weightBytes) +
                (types.empty() ? "" : " (" + llvm::join(types, ", ") + ")"));
  printFact(out, "ops", Twine(outline.total().count));
  auto kinds = llvm::to_vector_of<std::pair<std::string, Outline::Total>>(outline.ops);
  llvm::sort(kinds, [](auto &left, auto &right) {
    return std::tie(right.second.count, left.first) < std::tie(left.second.count, right.first);
  });
  for (const auto &[kind, total] : kinds)
    out << formatted("    {0,6}  {1}\n", total.count, printable(kind));
}

void printFacts(const LiteFacts &facts, llvm::raw_ostream &out) {
  StringRef proviso = facts.hasDynamicSizes ? ", with each dynamic size at 1" : "";
  printFact(out, "quantization", facts.quantization);
  if (!facts.oldestRuntime.empty())
    printFact(out, "oldest runtime", printable(facts.oldestRuntime));
  printFact(out, "arithmetic",
            formatCount(facts.outline.total().arithmetic) + " operations" + proviso);
  printFact(out, "peak activations", formatBytes(facts.peakActivationBytes) + proviso);
  printOutline(facts.outline, out);
  if (facts.arenaBytes)
    printFact(out, "arena", formatted("about {0} bytes", *facts.arenaBytes));
  if (facts.offDevice) {
    printFact(
        out, "not on the target",
        Twine(llvm::sum_of(llvm::map_range(*facts.offDevice, std::mem_fn(&UnsupportedOp::count)))));
    for (const UnsupportedOp &op : *facts.offDevice)
      out << formatted("    {0,6}  {1}: {2}\n", op.count, op.type, op.reason);
    return;
  }
  auto offXnnpack = facts.outline.countOffXnnpack();
  printFact(out, "not on XNNPACK", Twine(llvm::sum_of(llvm::make_second_range(offXnnpack))));
  for (const auto &[kind, count] : offXnnpack)
    out << formatted("    {0,6}  {1}: {2}\n", count, printable(kind.first), kind.second);
}

void printSizes(StringRef heading, const Inspection::Sizes &sizes, llvm::raw_ostream &out) {
  for (const auto &[name, bytes] : sizes)
    out << formatted("{0}  {1}  {2}\n", heading, printable(name), formatBytes(bytes));
}

void print(const Inspection &model, llvm::raw_ostream &out) {
  printSignatures(model.signatures, out);
  printSizes("metadata", model.metadata, out);
  printSizes("associated file", model.associatedFiles, out);
  if (model.source)
    printOutline(*model.source, out << "as saved (" << model.format << ")\n");
  if (model.lite)
    printFacts(*model.lite,
               out << (model.source ? "converts to a .tflite\n" : "as saved (tflite)\n"));
  else
    out << "does not convert: " << llvm::join(llvm::split(model.refusal, '\n'), "\n  ") << '\n';
}

struct Inspect : Command {
  std::vector<Flag> makeFlags() override {
    std::vector<Flag> flags = {makeSwitch("--dot", "print the graph for Graphviz", printsDot),
                               report.makeFlag()};
    llvm::append_range(flags, makeSelectionFlags(selection));
    llvm::append_range(flags, makeDeviceFlags(device));
    return flags;
  }

  Error run(ArrayRef<StringRef> models, Console &console) override {
    if (models.size() != 1)
      return fail("inspect takes one model\nFor example: skerry inspect model.tflite");
    if (printsDot && console.isJson)
      return fail("--dot and --json would share one output\nGive one of them.");
    SKERRY_TRY(report.check(models));
    Inspection model = SKERRY_TRY(inspect(models.front(), selection, std::nullopt, device));
    if (!printsDot)
      print(model, console.text());
    else if (model.source)
      printDot(*model.source, console.text());
    else if (model.lite)
      printDot(model.lite->outline, console.text());
    console.json = toObject(model, /*hasGraphs=*/false);
    if (!report)
      return Error::success();
    report.add(model, /*showsConversion=*/true);
    return report.write(models.front(), {});
  }

  Selection selection;
  Device device;
  bool printsDot = false;
  Report report;
};

} // namespace

const CommandKind kInspect = {"inspect",
                              "show what a model holds, what it costs, and whether it converts",
                              R"(usage: skerry inspect MODEL [options]

MODEL is a SavedModel folder, a GraphDef (.pb or .pbtxt), a Keras file, a .tflite, a .mlir file, or
StableHLO from JAX or PyTorch.

examples:
  skerry inspect resnet50/
  skerry inspect resnet50.tflite --report resnet50.html
  skerry inspect resnet50.tflite --dot | dot -Tsvg > resnet50.svg
)",
                              createCommand<Inspect>};

} // namespace skerry::tools
