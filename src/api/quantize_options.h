// What front ends ask of the quantizer, and what they learn. Nothing here mentions MLIR.
#pragma once

#include "api/signature.h"

#include <functional>

namespace skerry {

enum class Quantization : uint8_t { Float16, DynamicRange, Int8, Int16x8 };

/// "fp16", "dynamic", "int8" or "int16x8".
Expected<Quantization> parseQuantization(StringRef name);

/// "float32", "int8", "uint8" or "int16".
Expected<DType> parsePortType(StringRef name);

/// A tensor for each input of a signature, in their order.
using Sample = SmallVector<Tensor, 1>;

/// Examples of a signature's inputs. Only some are kept in memory.
struct SampleStream {
  /// Nothing after the last one.
  std::function<Expected<std::optional<Sample>>()> next;
  size_t size = 0; // if it is known beforehand

  /// Where a sample stands among those of all signatures: by the natural order of `file`, and then
  /// by `row`.
  struct Position {
    std::string file;
    size_t row = 0;
  };
  std::function<Position(size_t index)> positionOf; // if null, by the index alone
};

/// Is asked for each signature, and again if the model has state.
using SampleSource = std::function<Expected<SampleStream>(const Signature &)>;

/// The samples in a .npz or .npy file, or in a folder of them. That may have a folder for each
/// signature, named by its key.
SampleSource samplesAt(std::string path);

struct QuantizeOptions {
  std::optional<Quantization> mode;
  SampleSource samples; // may be null
  DType inputType = DType::F32, outputType = DType::F32;

  /// Leaves in float only what integers would ruin, and not what they would only make coarse.
  bool prefersIntegers = false;

  /// Each is a node's name, or a part of one between slashes, or an operator such as "SOFTMAX".
  std::vector<std::string> keptInFloat;

  /// Called after each sample of each step; `total` is 0 if it is unknown. An error stops the work.
  std::function<Error(StringRef step, size_t done, size_t total)> onProgress;
};

/// Errors are the root of the mean squared difference from the float model, over that of its
/// values.
struct QuantizeReport {
  struct Output {
    std::string signature, key;
    double error;
  };
  /// Its error is its own: that of its result, given the same operands.
  struct Layer {
    std::string name, op;
    double error;
  };

  size_t sampleCount = 0, comparedCount = 0;
  std::string runtime; // on which the outputs were measured; the worse counts if there are two
  std::vector<Output> outputs;
  std::vector<Layer> costliestLayers;
  std::vector<std::pair<std::string, size_t>> floatOps; // those left in an integer model, by count
};

} // namespace skerry
