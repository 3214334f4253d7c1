#pragma once

#include "dialects/ir.h"
#include "formats/tflite/model.h"

namespace skerry {

using SubgraphIndices = DenseMap<StringRef, int64_t>; // by the name of the function

struct ExportedOperator {
  formats::lite::Operator op; // without its inputs and outputs
  StringRef runtime;          // the first release that can run it
};

Expected<ExportedOperator> exportOperator(Operation *op, const SubgraphIndices &subgraphs);

} // namespace skerry
