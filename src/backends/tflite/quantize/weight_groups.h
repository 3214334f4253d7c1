// The constant weights of a model, each with the ops that use it and its rounded forms.
#pragma once

#include "backends/tflite/quantize/options.h"
#include "backends/tflite/quantize/scheme.h"

#include <map>

namespace skerry::quantize {

/// Weights that are rounded already, in a way that suits the samples. The passes that quantize find
/// the same steps in them, and round nothing more.
struct Fit {
  ElementsAttr weights; // float32

  /// Smoothing: the layer multiplies its input by these, and the weights are divided by them.
  std::vector<float> inputFactors;

  std::vector<float> meanErrors; // of each output, which its bias takes off

  /// It is not to be put into the model, and only stands for what the passes will do.
  bool isEstimate = false;
};

/// Ops that must have one mode, so that their weights are stored once: the steps of an unrolled
/// loop, or an embedding table and the output layer that is tied to it.
struct WeightGroup {
  /// Null in a mode that leaves the weights in float.
  Fit *findFit(LayerMode mode) const;

  /// Puts `fit` into `ops`, which are those of the group or their copies.
  static void apply(const Fit &fit, ArrayRef<Operation *> ops);

  Tensor weights;
  SmallVector<Operation *, 1> ops; // the layers first, and then the lookups

  /// The group's own mode, and then those of more and more precision that it may be given.
  SmallVector<LayerMode> modes;

  std::map<Quantization, std::shared_ptr<Fit>> fits;
};

std::vector<WeightGroup> groupLayersByWeights(ModuleOp module, const QuantizeOptions &options);

/// Each lookup joins the layer that has its table, or else the other lookups that do.
void addLookups(ModuleOp module, std::vector<WeightGroup> &groups, const QuantizeOptions &options);

/// Like `WeightGroup::modes`, for any op. One whose mode the user has chosen gets no other.
SmallVector<LayerMode> listAllowedModes(Operation *op, const QuantizeOptions &options);

/// Whether `op` gives rows of a table.
inline bool isLookup(Operation *op) { return isa<tfl::EmbeddingLookupOp, tfl::GatherOp>(op); }

/// Null if `op` has no weights, and is no lookup.
OpOperand *findWeights(Operation *op);

/// Which weights have one scale.
enum class Granularity : uint8_t { Tensor, Row, Block };

/// How the passes will round the weights of `group` in `mode`; nothing if they will not.
std::optional<Granularity> findGranularity(const WeightGroup &group, LayerMode mode,
                                           const QuantizeOptions &options);

/// The parameters that they will find for the float32 `matrix`; nothing if it is not finite.
std::optional<QuantParams> fitScales(const Tensor &matrix, Granularity granularity);

/// `matrix`, with each number rounded to the nearest step of those.
Tensor roundToNearest(const Tensor &matrix, Granularity granularity);

/// Whether the layer `op` rounds its float input at run time in `mode`.
bool roundsInput(Operation *op, LayerMode mode);

} // namespace skerry::quantize
