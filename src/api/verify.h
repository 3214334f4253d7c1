#pragma once

#include "api/convert.h"
#include "api/run.h"

#include <map>

namespace skerry {

/// How two models are compared.
struct Checks {
  std::string data;     // the path of samples, as `Samples` reads them
  SampleSource samples; // if there is no such path; with neither, the inputs are seeded

  /// The largest `OutputError::error` that passes. The default is 0.001, or 0.25 if a model is
  /// quantized.
  std::optional<double> tolerance;

  Cancellation isCancelled;
};

struct VerifyOptions {
  std::string reference, candidate;
  Selection selection; // of the reference; the candidate is what converting that part gives
  Checks checks;
  std::map<std::string, std::string> renamedPorts; // as `convert` reported them for the candidate
};

/// The worst that one output did over all runs.
struct OutputError {
  std::string signature, key;

  /// The largest difference over the reference's largest element. If a model is quantized, the
  /// root mean square of the differences over that of the reference.
  double error = 0;

  double largestDifference = 0;
  std::string mismatch; // what no number measures: another type or shape
  bool passes = true;
};

/// The first tensor that differs on the way to a wrong output.
struct FirstDifference {
  std::string node, opType; // in the reference
  std::string candidateOp;
  double error;
};

struct VerifyReport {
  bool passes() const { return llvm::all_of(outputs, std::mem_fn(&OutputError::passes)); }

  std::vector<OutputError> outputs;
  size_t runs = 0;
  double tolerance = 0;
  std::string failedOn; // the first inputs on which the models differ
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
