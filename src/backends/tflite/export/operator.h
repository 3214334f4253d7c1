// Exports one op as an operator of a .tflite file.
#pragma once

#include "backends/tflite/export/export.h"
#include "dialects/ir.h"
#include "formats/tflite/model.h"

namespace skerry {

using SubgraphIndices = DenseMap<StringRef, int64_t>; // by the name of the function

/// The operator for `op`, without its tensors.
Expected<formats::lite::Operator> exportOperator(Operation *op, const SubgraphIndices &subgraphs,
                                                 const TfliteExportOptions &options);

/// The inputs of the operator for `op`, which for a `tfl.if` include what its branches use.
SmallVector<Value> getOperatorInputs(Operation *op);

} // namespace skerry
