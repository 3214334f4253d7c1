// Converts between MLIR's diagnostics and `Error`.
#pragma once

#include "dialects/ir.h"

namespace skerry {

/// Runs `action`. If it fails, the first error that it reported to MLIR becomes the result.
Error captureDiagnostics(MLIRContext *context, function_ref<LogicalResult()> action);

/// Reports `error` to MLIR, at `op`.
LogicalResult report(Operation *op, Error error);

/// Reports an `error` that is ready for the user, which `captureDiagnostics` then gives as it is.
LogicalResult reportVerbatim(MLIRContext *context, Error error);

/// Whether `diagnostic` comes from `reportVerbatim`.
bool isVerbatim(const Diagnostic &diagnostic);

} // namespace skerry
