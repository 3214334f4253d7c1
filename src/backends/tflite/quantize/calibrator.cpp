// The steps of calibration in their order, and the pass `tfl-calibrate`.
#include "backends/tflite/quantize/calibrator.h"

#include "backends/tflite/quantize/mode_search.h"
#include "backends/tflite/quantize/passes.h"
#include "backends/tflite/quantize/ranges.h"
#include "backends/tflite/quantize/weight_fitting.h"
#include "dialects/diagnostics.h"
#include "support/text.h"

namespace skerry::quantize {

#define GEN_PASS_DEF_CALIBRATE
#include "backends/tflite/quantize/passes.h.inc"

/// Extremes take all samples to find. How values spread between them shows in fewer, the larger the
/// model's tensors are.
static size_t countTellingCalls(const Profiles &profiles, size_t sampleCount) {
  constexpr size_t kEnoughValues = size_t{1} << 27, kLeastCalls = 32;
  size_t values = 0;
  for (const Profile &profile : llvm::make_second_range(profiles))
    values += profile.rows() * profile.channels();
  return std::max(kLeastCalls, kEnoughValues / (values / std::max<size_t>(sampleCount, 1) + 1));
}

Error Calibrator::calibrate(ModuleOp module) {
  Profiles profiles;
  std::optional<RangeChooser> ranges;
  if (options.hasIntegerActivations()) {
    profiles = startProfiles(module);
    SKERRY_TRY(data.read(module, fillProfiles(profiles, options.activationBits())));
    data.limitReplays(countTellingCalls(profiles, data.countSamples()));
    SKERRY_TRY(judge.learn(module));
    SKERRY_TRY(ranges.emplace(module, profiles, options).adaptModel(data));
  } else {
    SKERRY_TRY(data.read(module, std::nullopt));
    SKERRY_TRY(judge.learn(module));
  }
  std::vector<WeightGroup> groups = groupLayersByWeights(module, options);
  SKERRY_TRY(
      fitWeights(module, groups, data, options, ranges ? ranges->startHistograms() : nullptr));
  if (ranges)
    ranges->recordRanges();
  addLookups(module, groups, options); // only now, since the ranges may keep some in float
  SearchResult result = SKERRY_TRY(searchModes(module, groups, judge, options, report));
  followed = std::move(result.followed);
  for (const std::string &failure : {followed.failure, result.free.failure})
    if (!failure.empty())
      return llvm::createStringError(failure);
  return conclude("skerry's evaluator", result.free);
}

static StringRef adviseOnRuin(const QuantizeOptions &options) {
  if (options.mayFallBackToFloat())
    return "Try another mode of --quantize, or fewer uses of --layer";
  if (options.mode == Quantization::Int8)
    return "Try --quantize int16x8, or allow floats by leaving out --io-type and --prefer-integers";
  return "Allow floats by leaving out --io-type and --prefer-integers";
}

Error Calibrator::conclude(StringRef runtime, ArrayRef<Verdict> verdicts) {
  report.runtime = runtime;
  judge.describe(followed, verdicts, report);
  if (report.error <= std::max(kRuinousError, report.maxError))
    return Error::success();
  std::string culprit;
  if (!report.costliestLayers.empty())
    culprit = formatted(", most of all by {0} {1}", report.costliestLayers.front().op,
                        quote(report.costliestLayers.front().name));
  return fail("quantizing ruins it: its results are {0} off{1}\n{2}. To write it anyway, add "
              "--max-error inf, or set max_error to infinity in Python.",
              std::isinf(report.error) ? "infinitely" : formatted("{0:P0}", report.error), culprit,
              adviseOnRuin(options));
}

namespace {

struct Calibrate : impl::CalibrateBase<Calibrate> {
  using Base::Base;

  void runOnOperation() override {
    Calibrator own({.mode = isWide ? Quantization::Int16x8 : Quantization::Int8,
                    .samples = samplesAt(samples),
                    .maxError = INFINITY});
    Calibrator &calibrator = given ? *given : own;
    if (failed(reportVerbatim(&getContext(), calibrator.calibrate(getOperation()))))
      signalPassFailure();
  }

  std::shared_ptr<Calibrator> given; // if null, the options of the pass apply
};

} // namespace

std::unique_ptr<Pass> createCalibrateWith(std::shared_ptr<Calibrator> calibrator) {
  auto pass = std::make_unique<Calibrate>();
  pass->given = std::move(calibrator);
  return pass;
}

} // namespace skerry::quantize
