#pragma once

#include "dialects/ir.h"
#include "export/export.h"
#include "formats/tflite/model.h"

namespace skerry {

using SubgraphIndices = DenseMap<StringRef, int64_t>; // by the name of the function

struct ExportedOperator {
  formats::lite::Operator op; // without its inputs and outputs
  StringRef runtime;          // the first release that can run it
};

Expected<ExportedOperator> exportOperator(Operation *op, const SubgraphIndices &subgraphs,
                                          const TfliteExportOptions &options);

/// The inputs of the operator for `op`, which for a `tfl.if` include what its branches use.
SmallVector<Value> getOperatorInputs(Operation *op);

} // namespace skerry
