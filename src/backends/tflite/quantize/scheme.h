// The constraints that each op's integer kernel puts on its quantization parameters.
#pragma once

#include "dialects/tfl/builtin.h"
#include "dialects/tfl/quantize_pairs.h"

#include <optional>

namespace skerry::quantize {

/// A unit attribute that keeps an op, and its weights, in float.
constexpr StringRef kKeepFloat = "keep_float";

/// Gives `op` that attribute, if it is an operator.
void keepInFloat(Operation *op);

/// Whether `op` sums products with weights: a convolution, a matrix product or a recurrent op.
bool isLayer(Operation *op);

bool isComparison(Operation *op);

using tfl::activationOf;

/// How many products the layer `op` sums for each element of its result, if that is known.
std::optional<int64_t> findFanIn(Operation *op);

/// What the runtime's integer kernels ask of the values of an op.
struct Scheme {
  /// Whether its operands and results must all have one scale and zero point.
  bool sharesScale = false;
  /// The range of its result, if the kernel dictates it.
  std::optional<Range> fixedRange;
  /// Whether it updates some operands in place, each with a rule of its own for its type.
  bool isRecurrent = false;

  /// Operands, by position. Weights are symmetric, and may have a scale per index of `channelAxis`.
  unsigned input = 0;
  std::optional<unsigned> weights, bias;
  std::optional<int64_t> channelAxis;
  /// The operands that may be int8 while the activations are float.
  SmallVector<unsigned, 1> hybridOperands;

  /// Asks nothing of an op that is not builtin, or is kept in float.
  static Scheme of(Operation *op);

  /// The type of the result where the activations are like `format`.
  QuantizedType fixedType(MLIRContext *context, IntegerFormat format) const;
};

/// Whether layers take weights of this type. They ignore a zero point, or refuse it.
bool isSymmetricInt8(QuantizedType type);

/// Whether the op's row lists `type` for its main values.
bool takesType(Operation *op, QuantizedType type);

/// Whether `op` has an integer kernel that is right for these types, which are one for each operand
/// and result, and null where that is not quantized.
bool fitsKernel(Operation *op, ArrayRef<QuantizedType> operands, ArrayRef<QuantizedType> results);

} // namespace skerry::quantize
