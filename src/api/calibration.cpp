#include "api/calibration.h"

#include "api/describe_signatures.h"
#include "dialects/tf_saved_model/ops.h"
#include "passes/quant/statistics.h"
#include "support/text.h"

namespace skerry {

constexpr size_t kMostCompared = 8, kMostSpread = 128, kMostSpreadBytes = size_t{256} << 20;

/// This close to zero, rounding changes a number by an eighth or more.
constexpr double kNearSteps = 4;

static Expected<Sample> conform(const Sample &sample, ArrayRef<Port> inputs, size_t index) {
  if (sample.size() != inputs.size())
    return fail("sample {0} has {1}\nGive one for each of the model's {2}.", index,
                countOf(sample.size(), "array"), countOf(inputs.size(), "input"));
  Sample conformed;
  for (auto [tensor, port] : llvm::zip(sample, inputs)) {
    Tensor fitting = SKERRY_TRY(at(formatted("sample {0}", index), port.conform(tensor)));
    if (port.dtype == DType::F32 && !kernels::findRanges(fitting).front().isFinite())
      return fail("{0} of sample {1} has a NaN or an infinity\nLeave that sample out.",
                  quote(port.key), index);
    conformed.push_back(fitting);
  }
  return conformed;
}

Error Calibration::showProgress(StringRef step, size_t done, size_t total) const {
  return options.onProgress ? options.onProgress(step, done, total) : Error::success();
}

Expected<Tensors> Calibration::run(Interpreter &interpreter, const Entry &entry,
                                   const Sample &sample, size_t index) {
  if (std::optional<Tensors> results =
          llvm::expectedToOptional(interpreter.run(entry.function, sample)))
    return *results;
  interpreter.reset();
  return at(formatted("sample {0}", index), interpreter.run(entry.function, sample));
}

Error Calibration::read(Entry &entry, Interpreter &interpreter, bool needsAll) {
  SampleStream stream = SKERRY_TRY(options.samples(entry.signature));
  size_t total = needsAll ? stream.size : std::min(stream.size, kMostCompared), stride = 1;
  while (needsAll || entry.count < kMostCompared) {
    std::optional<Sample> given = SKERRY_TRY(stream.next());
    if (!given)
      break;
    Sample sample = SKERRY_TRY(conform(*given, entry.signature.inputs, entry.count));
    Tensors answers = SKERRY_TRY(run(interpreter, entry, sample, entry.count));
    if (entry.count < kMostCompared) {
      entry.first.push_back(sample);
      entry.answers.push_back(answers);
    }
    if (entry.count % stride == 0)
      entry.spread.push_back(sample);
    size_t bytes = llvm::sum_of(llvm::map_range(sample, std::mem_fn(&Tensor::byteSize)));
    if (entry.spread.size() > std::clamp<size_t>(kMostSpreadBytes / (bytes + 1), 2, kMostSpread)) {
      llvm::erase_if(entry.spread,
                     [&](const Sample &kept) { return (&kept - entry.spread.data()) % 2; });
      stride *= 2;
    }
    SKERRY_TRY(showProgress("measuring", ++entry.count, total));
  }
  if (entry.count == 0)
    return fail(
        "there are no samples for the signature {0}\nGive some; a few dozen are often enough.",
        quote(entry.signature.key));
  return Error::success();
}

Error Calibration::readSamples(const std::function<void(Value, const Tensor &)> &observe) {
  Interpreter interpreter(module, {.observe = observe});
  for (FuncOp function : findSignatures(module))
    SKERRY_TRY(read(entries.emplace_back(function, describeSignature(function)), interpreter,
                    observe != nullptr));
  return Error::success();
}

Expected<std::vector<quantize::LayerGroup>> Calibration::recordRanges(unsigned bits) {
  quantize::Profiles profiles = quantize::startProfiles(module);
  SKERRY_TRY(readSamples([&](Value value, const Tensor &tensor) {
    if (auto *entry = profiles.find(value); entry != profiles.end())
      entry->second.add(quantize::keepWhatMatters(value, tensor, bits));
  }));
  // With 16 bits, the weights are the coarser side already.
  if (bits == 8)
    quantize::equalize(module, profiles);

  // A value that no sample reaches, or that is not finite, gets no range and stays in float.
  llvm::MapVector<Value, kernels::Histogram> histograms;
  for (const auto &[value, profile] : profiles)
    if (profile.rows() > 0 && profile.range().isFinite())
      histograms.try_emplace(value, profile.range(), profile.rows() * profile.channels());
  {
    Interpreter interpreter(module, {.observe = [&](Value value, const Tensor &tensor) {
                              if (auto *entry = histograms.find(value); entry != histograms.end())
                                entry->second.add(quantize::keepWhatMatters(value, tensor, bits));
                            }});
    for (const Entry &entry : entries)
      for (auto [index, sample] : llvm::enumerate(entry.spread)) {
        SKERRY_TRY(run(interpreter, entry, sample, index));
        SKERRY_TRY(showProgress("choosing ranges", index + 1, entry.spread.size()));
      }
  }

  std::vector<quantize::LayerGroup> groups = quantize::findLayerGroups(profiles);
  int64_t steps = (1 << bits) - 1;
  SmallVector<Range> ranges;
  DenseSet<Value> nearZero;
  for (const auto &[value, histogram] : histograms) {
    Range range = ranges.emplace_back(histogram.findBestRange(steps, /*isSymmetric=*/bits == 16));
    double step = (range.high - range.low) / static_cast<double>(steps);
    if (histogram.nearestToZero() <= kNearSteps * step)
      nearZero.insert(value);
  }
  quantize::keepPolesInFloat(module, nearZero);
  // Any range holds zeros, but the kernels cannot rescale to a tiny one.
  for (auto [value, range] : llvm::zip(llvm::make_first_range(histograms), ranges))
    quantize::insertStatistics(value, range.reach() > 0 ? range : Range{0, 1});
  llvm::for_each(groups, quantize::joinInputRanges);
  return groups;
}

} // namespace skerry
