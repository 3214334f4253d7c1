// Converts a model from file to file. Nothing here mentions MLIR.
#pragma once

#include "api/device.h"
#include "api/model_format.h"
#include "backends/tflite/quantize/options.h"
#include "backends/tflite/quantize/report.h"
#include "eval/picture_options.h"
#include "frontends/selection.h"

#include <map>

namespace skerry {

struct ConvertOptions {
  std::string input, output;
  std::optional<ModelFormat> format; // nothing leaves it to the output's extension
  Selection selection;
  QuantizeOptions quantize;
  Device device;

  /// A file with the names of an image classifier's classes. It becomes metadata, and so do the
  /// mean and the scale of `pictures`.
  std::string labels;
  PictureOptions pictures;

  // Whether ops that have no builtin form may stay, for a runtime that brings kernels for them.
  bool allowFlex = false;   // TensorFlow's own
  bool allowCustom = false; // any others

  bool leaksMemory = false; // which is quicker than freeing it, if the process ends next
};

/// A node that raises an error in the source if its check fails.
struct RemovedCheck {
  std::string type, node;
};

/// An estimate of how much longer a quantized model runs on its target than the float one.
struct Slowdown {
  double factor;
  std::string op, cause; // the operator that takes longest, and why
};

struct ConvertSummary {
  std::vector<Signature> signatures;
  std::vector<std::string> skippedSignatures;
  /// The variables that have become further inputs and outputs, after those of the signature.
  std::vector<Port> states;
  /// The keys that cannot name a node of a GraphDef, each with the tensor that stands for it.
  std::map<std::string, std::string> renamedPorts;
  size_t opCount = 0;                  // without constants
  std::vector<std::string> foreignOps; // the Flex and custom ops that the runtime must bring
  std::vector<RemovedCheck> removedChecks;
  uint64_t outputBytes = 0;
  QuantizeReport quantization;      // empty unless that was asked for
  std::optional<Slowdown> slowdown; // only if it is large
  DeviceReport device;
};

/// Whether the output is C++ source, which has a header beside it.
bool writesSource(const ConvertOptions &options);

/// Whether StableHLO or TOSA is to be bytecode, and not text.
bool writesBytecode(const ConvertOptions &options);

/// Converts a model. On failure, the output's path is left as it was.
Expected<ConvertSummary> convert(const ConvertOptions &options);

} // namespace skerry
