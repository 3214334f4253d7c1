// The runtimes on which a model is checked, and the ways in which a run on one can fail.
#pragma once

#include "support/error.h"

#include <chrono>

namespace skerry {

enum class Runtime : uint8_t { Xnnpack, PlainKernels, Evaluator };

constexpr Runtime kLiteRtRuntimes[] = {Runtime::Xnnpack, Runtime::PlainKernels};

/// "LiteRT with XNNPACK".
StringRef nameOf(Runtime runtime);

/// "LiteRT 2.4.1 with XNNPACK and without", or the evaluator if `used` has nothing else.
std::string describeRuntimes(ArrayRef<Runtime> used, StringRef liteRtVersion);

using Seconds = std::chrono::duration<double>;

/// A runtime gave no results for a model. Unlike other errors, this says something of the model.
struct RunFailure : llvm::ErrorInfo<RunFailure> {
  enum Cause : uint8_t {
    Refusal, // of these inputs
    Crash,
    Timeout,
    DoesNotLoad,
    LacksKernel, // for a custom or a Flex op
  };

  RunFailure(Runtime runtime, Cause cause, std::string text)
      : runtime(runtime), cause(cause), text(std::move(text)) {}

  void log(llvm::raw_ostream &stream) const override { stream << text; }
  std::error_code convertToErrorCode() const override { return llvm::inconvertibleErrorCode(); }

  /// The failure that `error` is. Any other error is passed on.
  static Expected<RunFailure> take(Error error);

  static inline char ID; // NOLINT(readability-identifier-naming): LLVM's name

  Runtime runtime;
  Cause cause;
  std::string text;
};

} // namespace skerry
