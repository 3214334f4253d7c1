#include "dialects/diagnostics.h"

#include "dialects/node_names.h"
#include "support/text.h"

#include "llvm/ADT/StringExtras.h"

namespace skerry {

Error captureDiagnostics(MLIRContext *context, function_ref<LogicalResult()> action) {
  std::string message;
  ScopedDiagnosticHandler handler(context, [&](Diagnostic &diagnostic) {
    if (diagnostic.getSeverity() != DiagnosticSeverity::Error || !message.empty())
      return;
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

} // namespace skerry
