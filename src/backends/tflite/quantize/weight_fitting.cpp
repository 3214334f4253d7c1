#include "backends/tflite/quantize/weight_fitting.h"

#include "backends/tflite/quantize/channel_balance.h"
#include "backends/tflite/quantize/constants.h"
#include "backends/tflite/quantize/layer_modes.h"
#include "backends/tflite/quantize/notes.h"
#include "dialects/tfl/builtin.h"
#include "kernels/parallel.h"
#include "kernels/smoothing.h"
#include "kernels/weight_rounding.h"
#include "kernels/weights.h"
#include "reference/layer_inputs.h"

namespace skerry::quantize {

namespace {

using namespace tfl;
using kernels::LayerInputs;

/// The moments of so many layers are gathered in one run over the samples.
constexpr size_t kMostMomentBytes = size_t{640} << 20;

/// About how many rows of the input of `layer` to take from one of `callCount` calls. Those of a
/// depthwise layer are short, so that fewer tell as much, and it has some for each channel.
int64_t countRowsOfCall(Operation *layer, int64_t callCount) {
  constexpr int64_t kWantedRows = 6144, kWantedDepthwiseRows = 1024, kMostShares = 96;
  return (isa<DepthwiseConv2DOp>(layer) ? kWantedDepthwiseRows : kWantedRows) /
         std::min(callCount, kMostShares);
}

/// The weights of `group` with a row for each output.
Tensor toMatrix(const WeightGroup &group) {
  const Tensor &weights = group.weights;
  if (isa<DepthwiseConv2DOp>(group.ops.front()))
    return kernels::transpose(
        weights.reshaped({weights.count() / weights.shape().back(), weights.shape().back()}),
        {1, 0});
  return weights.reshaped({weights.shape().front(), weights.count() / weights.shape().front()});
}

ElementsAttr fromMatrix(const WeightGroup &group, const Tensor &matrix) {
  bool isDepthwise = isa<DepthwiseConv2DOp>(group.ops.front());
  return toAttribute(
      group.ops.front()->getContext(),
      (isDepthwise ? kernels::transpose(matrix, {1, 0}) : matrix).reshaped(group.weights.shape()));
}

bool wasTrainedInSteps(const WeightGroup &group) {
  if (!isTrained(group.ops.front()))
    return false;
  Tensor matrix = toMatrix(group);
  SmallVector<Range, 1> ranges = kernels::findRanges(matrix, 0);
  return kernels::alignWithSteps(matrix, 0, INT8_MAX, ranges);
}

/// Whether the passes will round the weights of `group` as they are, so that a fit will last.
bool canBeFitted(const WeightGroup &group) {
  Operation *op = group.ops.front();
  if (!reference::sumsInputRows(op))
    return false;
  // A layer with a mode of its own is yet to be balanced.
  return !op->hasAttr(kLayerMode) || !mayMixUnits(op->getOperand(reference::findInputOperand(op)));
}

/// The input of some layers, for each group of their channels.
struct Source {
  void add(const Tensor &rows, bool isHeldOut) {
    int64_t count = rows.shape()[0];
    if (parts.empty())
      parts.assign(count, {kernels::InputMoments(width)});
    isUsable &= std::ssize(parts) == count && rows.shape()[2] == width;
    for (int64_t index = 0, length = rows.shape()[1] * width; index < count && isUsable; ++index) {
      ArrayRef<float> own = rows.values<float>().slice(index * length, length);
      isHeldOut ? parts[index].moments.holdOut(own) : parts[index].moments.add(own);
    }
  }

  void finish() {
    for (LayerInputs &part : parts) {
      part.moments.finish();
      isUsable &=
          part.moments.rowCount > 0 && std::isfinite(llvm::sum_of(part.moments.meanSquares));
      if (isUsable)
        part.feedback = kernels::ErrorFeedback::takeFrom(part.moments);
    }
    if (!isUsable)
      parts.clear();
  }

  int64_t width = 0;              // of a row
  std::vector<LayerInputs> parts; // none if the samples tell nothing
  SmallVector<WeightGroup *, 3> readers;
  bool isUsable = true;
};

/// Dense layers that read one value, like the three projections of attention, share a source.
std::vector<Source> findSources(MutableArrayRef<WeightGroup> groups) {
  std::vector<Source> sources;
  DenseMap<std::pair<Value, int64_t>, size_t> byInput;
  for (WeightGroup &group : groups) {
    if (!canBeFitted(group) || wasTrainedInSteps(group))
      continue;
    size_t index = sources.size();
    Operation *op = group.ops.front();
    if (isa<FullyConnectedOp>(op) && group.ops.size() == 1)
      index = byInput.try_emplace({op->getOperand(0), group.weights.shape().back()}, index)
                  .first->second;
    sources.resize(std::max(sources.size(), index + 1));
    sources[index].width = toMatrix(group).shape()[1];
    sources[index].readers.push_back(&group);
  }
  return sources;
}

Error observe(ModuleOp module, MutableArrayRef<Source> sources, const CalibrationData &data,
              const ValueObserver &onValue) {
  DenseMap<Operation *, Source *> byLayer;
  for (Source &source : sources)
    for (Operation *op : source.readers.front()->ops)
      byLayer[op] = &source;
  auto callCount = static_cast<int64_t>(data.countReplayed());
  auto makeHooks = [&](const CalibrationData::Call &call) {
    auto takeRows = [&, isHeldOut = data.isHeldOut(call)](Operation *op, ArrayRef<Tensor> operands,
                                                          ArrayRef<Tensor> results) {
      if (Source *source = byLayer.lookup(op); source && results.front().count() > 0)
        source->add(
            reference::takeInputRows(op, operands, results.front(), countRowsOfCall(op, callCount)),
            isHeldOut);
    };
    return InterpreterHooks{.observe = onValue, .onStep = takeRows};
  };
  SKERRY_TRY(data.replay(module, "observing layers",
                         {makeHooks, /*keepsOpsApart=*/byLayer.size() == sources.size()}));
  kernels::inParallel(std::ssize(sources), INT32_MAX, [&](int64_t first, int64_t last) {
    llvm::for_each(sources.slice(first, last - first), std::mem_fn(&Source::finish));
  });
  return Error::success();
}

class Fitter {
public:
  Fitter(WeightGroup &group, ArrayRef<LayerInputs> inputs)
      : group(group), inputs(inputs), matrix(kernels::materialize(toMatrix(group))) {
    group.weights.storage()->release();
  }

  void fitAllModes(const QuantizeOptions &options) {
    std::map<std::pair<Granularity, std::vector<float>>, std::shared_ptr<Fit>> made;
    for (LayerMode mode : group.modes) {
      std::optional<Granularity> granularity = findGranularity(group, mode, options);
      if (!mode || !granularity)
        continue;
      std::vector<float> factors;
      if (roundsInput(group.ops.front(), mode) && canBeSmoothed())
        factors = kernels::chooseSmoothing(matrix, inputs.front().moments, [&](const Tensor &some) {
          return roundToNearest(some, *granularity);
        });
      std::shared_ptr<Fit> &fit = made[{*granularity, factors}];
      if (!fit)
        fit = makeFit(*granularity, std::move(factors));
      group.fits[*mode] = fit;
    }
  }

private:
  bool canBeSmoothed() const {
    return !inputs.empty() && llvm::all_of(group.ops, [](Operation *op) {
      return isa<FullyConnectedOp>(op) && readsChannels(op);
    });
  }

  std::shared_ptr<Fit> makeFit(Granularity granularity, std::vector<float> factors) const {
    Tensor smoothed = kernels::divideColumns(matrix, factors);
    std::optional<QuantParams> params = fitScales(smoothed, granularity);
    if (!params)
      return nullptr;
    if (inputs.empty()) {
      Tensor integers = kernels::materialize(kernels::quantize(matrix, *params, DType::I8));
      return std::make_shared<Fit>(
          Fit{.weights = fromMatrix(group, kernels::dequantize(integers, *params)),
              .isEstimate = true});
    }
    Operation *layer = group.ops.front();
    bool hasBias = findFloats(layer->getOperand(Builtin::of(layer)->bias)).has_value();
    auto [integers, meanErrors] =
        kernels::roundWeights(smoothed, *params, inputs, {factors, hasBias});
    return std::make_shared<Fit>(fromMatrix(group, kernels::dequantize(integers, *params)),
                                 std::move(factors), std::move(meanErrors));
  }

  WeightGroup &group;
  ArrayRef<LayerInputs> inputs;
  Tensor matrix;
};

/// As many of the first `sources` as fit into memory together.
size_t countFitting(ArrayRef<Source> sources) {
  size_t count = 0, bytes = 0;
  for (const Source &source : sources) {
    bytes += kernels::InputMoments::countBytes(source.width);
    if (bytes > kMostMomentBytes && count > 0)
      break;
    ++count;
  }
  return count;
}

} // namespace

Error fitWeights(ModuleOp module, MutableArrayRef<WeightGroup> groups, const CalibrationData &data,
                 const QuantizeOptions &options, ValueObserver onValue) {
  if (options.mode == Quantization::Float16)
    return Error::success();
  std::vector<Source> sources = findSources(groups);
  size_t done = 0;
  for (MutableArrayRef<Source> rest = sources; !rest.empty() || onValue;) {
    MutableArrayRef<Source> batch = rest.take_front(countFitting(rest));
    rest = rest.drop_front(batch.size());
    SKERRY_TRY(observe(module, batch, data, std::exchange(onValue, nullptr)));
    for (Source &source : batch) {
      for (WeightGroup *group : source.readers)
        Fitter(*group, source.parts).fitAllModes(options);
      source.parts.clear();
      SKERRY_TRY(data.showProgress("fitting weights", ++done, sources.size()));
    }
  }
  for (WeightGroup &group : groups)
    if (!canBeFitted(group))
      Fitter(group, {}).fitAllModes(options);
  return Error::success();
}

} // namespace skerry::quantize
