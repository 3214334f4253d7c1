// What front ends call. Nothing here mentions MLIR.
#pragma once

#include "import/selection.h"

namespace skerry {

enum class OutputFormat : uint8_t { Tflite, Mlir };

struct ConvertOptions {
  std::string input, output;
  std::optional<OutputFormat> format; // nothing leaves it to the output's extension
  Selection selection;
};

struct SignatureSummary {
  struct Port {
    std::string key, type;
  };

  std::string key;
  std::vector<Port> inputs, outputs;
};

struct ConvertSummary {
  std::vector<SignatureSummary> signatures;
  std::vector<std::string> skippedSignatures;
  size_t opCount = 0; // without constants
  uint64_t outputBytes = 0;
};

/// Converts a model. On failure, the output's path is left as it was.
Expected<ConvertSummary> convert(const ConvertOptions &options);

} // namespace skerry
