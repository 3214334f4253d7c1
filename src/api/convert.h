// What front ends call. Nothing here mentions MLIR.
#pragma once

#include "api/quantize_options.h"
#include "import/selection.h"

namespace skerry {

enum class OutputFormat : uint8_t { Tflite, Mlir, GraphDef, SavedModel };

/// The format of this name, as in "saved_model".
std::optional<OutputFormat> findOutputFormat(StringRef name);

struct ConvertOptions {
  std::string input, output;
  std::optional<OutputFormat> format; // nothing leaves it to the output's extension
  Selection selection;
  QuantizeOptions quantize;

  // Whether ops that have no builtin form may stay, for a runtime that brings kernels for them.
  bool allowFlex = false;   // TensorFlow's own
  bool allowCustom = false; // any others
};

struct ConvertSummary {
  std::vector<Signature> signatures;
  std::vector<std::string> skippedSignatures;
  size_t opCount = 0;                  // without constants
  std::vector<std::string> foreignOps; // the Flex and custom ops that the runtime must bring
  uint64_t outputBytes = 0;
  QuantizeReport quantization; // empty unless that was asked for
};

/// Converts a model. On failure, the output's path is left as it was.
Expected<ConvertSummary> convert(const ConvertOptions &options);

} // namespace skerry
