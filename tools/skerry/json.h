// Results as JSON. Scripts, the Python package and the report read these names.
#pragma once

#include "api/inspect.h"
#include "api/verify.h"

#include "llvm/Support/JSON.h"

namespace skerry {

/// `text` with any bytes that are not UTF-8 replaced.
std::string toText(StringRef text);

llvm::json::Value toJSON(const Port &port);
llvm::json::Value toJSON(const Signature &signature);
llvm::json::Value toJSON(const UnsupportedOp &op);
llvm::json::Value toJSON(const QuantizeReport &report);
llvm::json::Value toJSON(const VerifyReport &report);
llvm::json::Object toObject(const ConvertSummary &summary);

/// Only a report has a use for each node.
llvm::json::Object toObject(const Inspection &inspection, bool hasGraphs);

} // namespace skerry
