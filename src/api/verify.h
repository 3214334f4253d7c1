// Compares the results of two models. A .tflite runs in LiteRT where that is available, with
// XNNPACK and without, and any other model in skerry's evaluator.
#pragma once

#include "api/convert.h"
#include "api/run.h"
#include "api/runtime.h"

namespace skerry {

/// How two models are compared.
struct Checks {
  std::string data;     // the path of samples, as `samplesAt` reads them
  SampleSource samples; // if there is no such path; with neither, the inputs are seeded

  /// The largest `OutputError::error` that passes. The default is 0.001 for float32, and more if a
  /// model is quantized.
  std::optional<double> tolerance;

  /// For one run in LiteRT. The default grows with the model.
  std::optional<Seconds> timeLimit;

  Cancellation isCancelled;
  PictureOptions pictures; // for those in `data`
};

struct VerifyOptions {
  std::string reference, candidate;
  Selection selection; // of the reference; the candidate is what converting that part gives
  Checks checks;

  /// A reference that LiteRT does not load is no mismatch, and runs in the evaluator.
  bool excusesReference = false;

  /// The candidate was rounded to integers, which its types do not show in StableHLO.
  bool wasQuantized = false;
};

/// The worst that one output did over all runs, and the runtime on which it did so.
struct OutputError {
  std::string signature, key;

  /// `Difference::ofElement`, or `ofEnergy` if a model is quantized.
  double error = 0;

  double largestDifference = 0;
  std::string mismatch; // what no number measures: another type or shape
  bool passes = true;
  Runtime runtime = Runtime::Evaluator;
  std::optional<double> agreement; // `Difference::findAgreement`, if a model is quantized
};

/// The first tensor that differs on the way to a wrong output.
struct FirstDifference {
  std::string node, opType; // in the reference
  std::string candidateOp;
  double error;
};

struct VerifyReport {
  bool passes() const {
    return failure.empty() && llvm::all_of(outputs, std::mem_fn(&OutputError::passes));
  }

  std::vector<OutputError> outputs;
  size_t runs = 0;
  double tolerance = 0;
  std::string runtime;            // that gave the verdict, as `describeRuntimes` has it
  std::vector<std::string> notes; // on what LiteRT could not check

  std::string failedOn; // the inputs on which the models differ most, or on which one fails
  std::string failure;  // why a model gave no results: a refusal, a crash or the time limit
  bool isTimeout = false;
  bool agreesInEvaluator = false; // so the difference comes from a kernel of LiteRT
  std::optional<FirstDifference> firstDifference;
};

/// Runs two models on the same inputs. That they differ is a result, and no error.
Expected<VerifyReport> verify(const VerifyOptions &options);

struct VerifiedConversion {
  ConvertSummary summary;
  VerifyReport report;
};

/// Converts a model, and writes the output only if the report passes.
Expected<VerifiedConversion> convertAndVerify(const ConvertOptions &options, const Checks &checks);

} // namespace skerry
