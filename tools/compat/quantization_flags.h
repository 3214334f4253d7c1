// The quantization flags of `tf_tfl_translate`, and the steps that they turn on.
#pragma once

#include "dialects/ir.h"
#include "support/error.h"

#include "llvm/Support/CommandLine.h"

namespace skerry::tools {

/// The flags with which `tf_tfl_translate` writes an integer model, from ranges that are given.
class QuantizationFlags {
public:
  /// Takes the ranges of a freshly imported graph, and those of its inputs.
  Error takeRanges(ModuleOp module) const;

  /// Quantizes the lowered model.
  Error quantize(ModuleOp module) const;

private:
  bool isOn() const { return !type.empty() && type != "DT_FLOAT"; }

  llvm::cl::opt<std::string> type{"tf-inference-type",
                                  llvm::cl::desc("DT_QINT8 or DT_QUINT8 to quantize")};
  llvm::cl::list<double> lows{"tf-input-min-values", llvm::cl::CommaSeparated,
                              llvm::cl::desc("The low end of each input's range")};
  llvm::cl::list<double> highs{"tf-input-max-values", llvm::cl::CommaSeparated,
                               llvm::cl::desc("The high end of each input's range")};
  llvm::cl::opt<std::string> statisticsPath{
      "quant-stats", llvm::cl::desc("A text QuantizationInfo with the ranges of nodes")};
};

} // namespace skerry::tools
