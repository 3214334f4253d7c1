#include "skerry/verify.h"

#include "skerry/json.h"
#include "skerry/report.h"
#include "support/text.h"

#include "llvm/ADT/StringExtras.h"

namespace skerry::tools {

std::vector<Flag> makeCheckFlags(Checks &checks) {
  return {makeText("--data", "PATH",
                   "samples to verify on: .npz, .npy or a folder (default: seeded)", checks.data),
          {"--tolerance", "ERROR", "the largest relative error (default: 0.001; 0.25 if quantized)",
           [&](StringRef text) -> Error {
             if (!llvm::to_float(text, checks.tolerance.emplace()) || !(checks.tolerance >= 0))
               return fail("{0} is not a tolerance\nFor example: --tolerance 0.01", quote(text));
             return Error::success();
           }}};
}

static std::string formatError(double error) {
  std::string text;
  llvm::raw_string_ostream(text) << llvm::format("%.2g", error);
  return text;
}

void printReport(const VerifyReport &report, Console &console) {
  console.json["verification"] = report;
  for (const OutputError &output : report.outputs) {
    bool hasSeveral = report.outputs.front().signature != report.outputs.back().signature;
    console.text() << formatted(
        "{0}  {1}{2}  {3}\n", output.passes ? "agrees " : "DIFFERS",
        hasSeveral ? printable(output.signature) + ": " : "", printable(output.key),
        !output.mismatch.empty()
            ? output.mismatch
            : formatted("error {0}, largest difference {1}", formatError(output.error),
                        formatError(output.largestDifference)));
  }
  if (report.passes())
    console.text() << formatted("verified in {0}, within {1}\n", countOf(report.runs, "run"),
                                formatError(report.tolerance));
}

Error checkAgreement(const VerifyReport &report) {
  if (report.passes())
    return Error::success();
  llvm::outs().flush();
  const std::optional<FirstDifference> &first = report.firstDifference;
  return fail(
      "the models differ on {0}\n{1}If the error is acceptable, raise --tolerance from {2}.",
      report.failedOn,
      !first
          ? ""
          : formatted(
                "The first tensor that differs is that of node {0} ({1}{2}), with the error {3}.\n",
                quote(first->node), first->opType.empty() ? "" : first->opType + ", now ",
                first->candidateOp, formatError(first->error)),
      formatError(report.tolerance));
}

namespace {

struct Verify : Command {
  std::vector<Flag> makeFlags() override {
    std::vector<Flag> flags = makeCheckFlags(options.checks);
    flags.push_back(report.makeFlag());
    llvm::append_range(flags, makeSelectionFlags(options.selection));
    return flags;
  }

  Error run(ArrayRef<StringRef> models, Console &console) override {
    if (models.size() != 2)
      return fail("verify takes two models\nFor example: skerry verify resnet50/ resnet50.tflite");
    options.reference = models[0];
    options.candidate = models[1];
    SKERRY_TRY(report.check({models[0], models[1], options.checks.data}));
    VerifyReport result = SKERRY_TRY(verify(options));
    printReport(result, console);
    if (report) {
      report.add(SKERRY_TRY(inspect(models[0], options.selection)), /*showsConversion=*/false);
      report.add(SKERRY_TRY(inspect(models[1])), /*showsConversion=*/false);
      SKERRY_TRY(report.write(formatted("{0} against {1}", models[1], models[0]), console.json));
    }
    return checkAgreement(result);
  }

  VerifyOptions options;
  Report report;
};

} // namespace

const CommandKind kVerify = {"verify",
                             "run two models on the same inputs, and compare their outputs",
                             R"(usage: skerry verify REFERENCE CANDIDATE [options]

Runs two models of any formats on the same inputs, and exits with 1 if their outputs differ.
The options that choose a part of a model are for REFERENCE.

example:
  skerry verify resnet50/ resnet50.tflite
)",
                             createCommand<Verify>};

} // namespace skerry::tools
