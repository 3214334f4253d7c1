#include "dialects/diagnostics.h"

#include "dialects/node_names.h"
#include "support/text.h"

#include "llvm/ADT/StringExtras.h"

namespace skerry {

constexpr StringRef kVerbatim = "skerry.verbatim";

/// A place that shows as unknown, and marks the diagnostic.
static Location getVerbatimPlace(MLIRContext *context) {
  return FusedLoc::get(context, {UnknownLoc::get(context)}, StringAttr::get(context, kVerbatim));
}

bool isVerbatim(const Diagnostic &diagnostic) {
  return diagnostic.getLocation() == getVerbatimPlace(diagnostic.getLocation().getContext());
}

Error captureDiagnostics(MLIRContext *context, function_ref<LogicalResult()> action) {
  std::string message;
  ScopedDiagnosticHandler handler(context, [&](Diagnostic &diagnostic) {
    if (diagnostic.getSeverity() != DiagnosticSeverity::Error || !message.empty())
      return;
    if (isVerbatim(diagnostic)) {
      message = diagnostic.str();
      return;
    }
    // MLIR's own messages may quote any amount of the input.
    std::string place = describePlace(diagnostic.getLocation()), text = diagnostic.str();
    auto [cause, advice] = StringRef(text).split('\n');
    message = (place.empty() ? "" : place + ": ") + printable(cause) +
              (advice.empty() ? "" : "\n" + printable(advice));
  });
  return succeeded(action()) ? Error::success() : llvm::createStringError(message);
}

LogicalResult report(Operation *op, Error error) {
  return error ? emitError(op->getLoc(), toString(std::move(error))) : success();
}

LogicalResult reportVerbatim(MLIRContext *context, Error error) {
  return error ? emitError(getVerbatimPlace(context), toString(std::move(error))) : success();
}

} // namespace skerry
