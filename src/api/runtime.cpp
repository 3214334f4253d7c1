#include "api/runtime.h"

namespace skerry {

StringRef nameOf(Runtime runtime) {
  switch (runtime) {
  case Runtime::Xnnpack:
    return "LiteRT with XNNPACK";
  case Runtime::PlainKernels:
    return "LiteRT without XNNPACK";
  case Runtime::Evaluator:
    return "skerry's evaluator";
  }
  llvm_unreachable("all runtimes are handled");
}

std::string describeRuntimes(ArrayRef<Runtime> used, StringRef liteRtVersion) {
  bool withXnnpack = llvm::is_contained(used, Runtime::Xnnpack);
  bool without = llvm::is_contained(used, Runtime::PlainKernels);
  if (!withXnnpack && !without)
    return nameOf(Runtime::Evaluator).str();
  return formatted("LiteRT {0} {1} XNNPACK{2}", liteRtVersion, withXnnpack ? "with" : "without",
                   withXnnpack && without ? " and without" : "");
}

Expected<RunFailure> RunFailure::take(Error error) {
  std::optional<RunFailure> found;
  SKERRY_TRY(handleErrors(std::move(error), [&](const RunFailure &failure) { found = failure; }));
  return *found;
}

} // namespace skerry
