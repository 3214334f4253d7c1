#include "backends/tflite/quantize/ranges.h"

#include "backends/tflite/quantize/constants.h"
#include "backends/tflite/quantize/exact_values.h"
#include "backends/tflite/quantize/integer_forms.h"
#include "backends/tflite/quantize/kernel_limits.h"
#include "backends/tflite/quantize/mixed_widths.h"
#include "backends/tflite/quantize/resolution.h"
#include "backends/tflite/quantize/statistics.h"
#include "support/text.h"

namespace skerry::quantize {

/// This close to zero, rounding changes a number by an eighth or more.
constexpr double kNearSteps = 4;

/// The part of a value that matters is wiped out if it gets fewer steps than this.
constexpr double kLeastSteps = 4;

/// The ratio of a value's range to such a part that leaves it 16 steps of int8, or 512 of int16.
static double findUsualRatio(unsigned bits) { return bits == 8 ? 16 : 128; }

static Error checkResolutionOfPorts(ModuleOp module, const Profiles &profiles,
                                    const CalibrationData &data, const QuantizeOptions &options) {
  unsigned bits = options.activationBits();
  bool hasIntegerInputs = options.inputType != DType::F32;
  bool hasIntegerOutputs = options.outputType != DType::F32;
  if (!hasIntegerInputs && !hasIntegerOutputs)
    return Error::success();
  auto plan = ResolutionPlan::of(module, profiles, {.mostRatio = findUsualRatio(bits)});
  auto check = [&](ArrayRef<Port> ports, ValueRange values, const DenseMap<Value, double> &ratios,
                   StringRef side) -> Error {
    for (auto [port, value] : llvm::zip(ports, values))
      if (ratios.lookup(value) * kLeastSteps > std::exp2(bits))
        return fail("the {0} {1} holds values of such different sizes that one scale would wipe "
                    "out the small ones\nMake the {0}s float32 in --io-type, or change the model "
                    "so that the parts have one size or separate {0}s.",
                    side, quote(port.key));
    return Error::success();
  };
  for (const CalibrationData::Entry &entry : data.entries) {
    auto function = module.lookupSymbol<FuncOp>(entry.function);
    if (hasIntegerInputs)
      SKERRY_TRY(check(entry.signature.inputs, llvm::to_vector_of<Value>(getFedArguments(function)),
                       plan.inputRatios, "input"));
    if (hasIntegerOutputs)
      SKERRY_TRY(check(entry.signature.outputs, function.front().getTerminator()->getOperands(),
                       plan.outputRatios, "output"));
  }
  return Error::success();
}

CalibrationData::Observer fillProfiles(Profiles &profiles, unsigned bits) {
  auto fill = [&profiles, bits](Value value, const Tensor &tensor) {
    if (auto *entry = profiles.find(value); entry != profiles.end())
      entry->second.observe(value, tensor, bits);
  };
  return {[fill](const CalibrationData::Call &) { return InterpreterHooks{.observe = fill}; }};
}

Error RangeChooser::adaptModel(const CalibrationData &data) {
  unsigned bits = options.activationBits();
  bool hasIntegerInputs = options.inputType != DType::F32;
  bool hasIntegerOutputs = options.outputType != DType::F32;
  bool prefersIntegers = options.wantsIntegersThroughout();
  double mostRatio = prefersIntegers ? std::exp2(bits) / kLeastSteps : findUsualRatio(bits);
  keepCountersInFloat(module, prefersIntegers ? std::optional(bits) : std::nullopt);
  keepMisfitsInFloat(profiles, bits);
  if (!prefersIntegers)
    keepDiffuseAttentionInFloat(profiles, bits);
  equalize(module, profiles, bits);
  SKERRY_TRY(checkResolutionOfPorts(module, profiles, data, options));
  auto plan =
      ResolutionPlan::of(module, profiles, {mostRatio, hasIntegerInputs, hasIntegerOutputs});
  plan.apply(profiles);
  module.walk(eraseUnusedConversions);
  if (plan.balanced.empty() && plan.unfolded.empty())
    return Error::success();
  Profiles added = startProfiles(module);
  added.remove_if([&](const auto &entry) { return profiles.contains(entry.first); });
  SKERRY_TRY(data.replay(module, "balancing channels", fillProfiles(added, bits)));
  for (auto &entry : added)
    profiles.insert(std::move(entry));
  return Error::success();
}

ValueObserver RangeChooser::startHistograms() {
  noteReaches(profiles);
  if (options.wantsIntegersThroughout())
    noteExtents(profiles);

  // A value that no sample reaches, or that is not finite, gets no range and stays in float.
  for (const auto &[value, profile] : profiles)
    if (profile.rows() > 0 && profile.range().isFinite())
      histograms.try_emplace(value, profile.range(), profile.rows() * profile.channels());
  return [this](Value value, const Tensor &tensor) {
    if (auto *entry = histograms.find(value); entry != histograms.end())
      entry->second.add(keepWhatMatters(value, tensor, options.activationBits()));
  };
}

void RangeChooser::recordRanges() {
  unsigned bits = options.activationBits();
  std::vector<LayerGroup> groups = findLayerGroups(profiles);
  int64_t steps = (1 << bits) - 1;
  SmallVector<Range> ranges;
  DenseSet<Value> nearZero;
  for (const auto &[value, histogram] : histograms) {
    // The ones of a mask must stay exact.
    const Profile &profile = profiles.find(value)->second;
    Range range = ranges.emplace_back(
        profile.hasFewLevels() ? profile.range()
                               : histogram.findBestRange(steps, /*isSymmetric=*/bits == 16));
    double step = range.span() / static_cast<double>(steps);
    if (histogram.nearestToZero() <= kNearSteps * step)
      nearZero.insert(value);
  }
  keepPolesInFloat(module, nearZero);
  for (auto [entry, range] : llvm::zip(histograms, ranges)) {
    const auto &[value, histogram] = entry;
    Operation *recorded = insertStatistics(value, widenForKernel(value, range, steps));
    if (options.mayMixWidths()) {
      double reach = histogram.findBestRange(UINT16_MAX, /*isSymmetric=*/true).reach();
      recorded->setAttr(kWideReach, Builder(recorded).getF64FloatAttr(reach));
    }
  }
  llvm::for_each(groups, joinInputRanges);
}

} // namespace skerry::quantize
