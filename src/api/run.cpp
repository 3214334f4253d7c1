#include "api/run.h"

#include "api/loaded_model.h"
#include "api/model_file.h"
#include "eval/picture_samples.h"
#include "formats/npz.h"
#include "kernels/cast.h"
#include "kernels/parallel.h"
#include "support/text.h"
#include "tensor/strings.h"

#include "llvm/ADT/StringSet.h"

#include <chrono>

namespace skerry {

Expected<Model> Model::load(StringRef path, const Selection &selection) {
  Model model;
  model.loaded = SKERRY_TRY(LoadedModel::load(path, selection));
  return model;
}

ArrayRef<Signature> Model::getSignatures() const { return loaded->signatures; }

Expected<const Signature *> Model::findSignature(StringRef key) const {
  return &loaded->signatures[SKERRY_TRY(loaded->findSignature(key))];
}

bool Model::isTflite() const { return loaded->isTflite; }

void Model::reset() { loaded->reset(); }

/// A copy that refers to nothing of the model's.
static Expected<Tensor> detach(const Tensor &tensor) {
  if (sizeOf(tensor.dtype()) == 0)
    return fail("it is a {0}, which has no elements to give\nChoose other outputs.",
                nameOf(tensor.dtype()));
  return tensor.dtype() == DType::String ? ownStrings(tensor) : kernels::materialize(tensor);
}

/// TensorFlow refuses two values for one tensor, or else takes whichever came last. `chosen` is the
/// position of the array that `port` gets.
static Error checkKeysAgree(const Port &port, const NamedTensors &inputs, size_t chosen) {
  if (port.otherKeys.empty())
    return Error::success();
  const auto &[name, tensor] = inputs[chosen];
  auto differs = [&](const Tensor &other) {
    if (other.dtype() != tensor.dtype() || other.shape() != tensor.shape())
      return true;
    return other.dtype() == DType::String ? other.values<StringRef>() != tensor.values<StringRef>()
                                          : other.bytes() != tensor.bytes();
  };
  for (const auto &[key, other] : inputs)
    if (key != name && llvm::is_contained(port.otherKeys, key) && differs(other))
      return fail("the keys {0} and {1} name one input, but their arrays differ\nGive only one.",
                  quote(name), quote(key));
  return Error::success();
}

Expected<NamedTensors> Model::run(const NamedTensors &inputs, StringRef key,
                                  Cancellation isCancelled) {
  size_t index = SKERRY_TRY(loaded->findSignature(key));
  const Signature &signature = loaded->signatures[index];
  SmallVector<size_t> positions =
      SKERRY_TRY(matchNames(signature.inputs, llvm::to_vector(llvm::make_first_range(inputs))));
  Tensors arguments;
  for (auto [port, position, argument] :
       llvm::zip(signature.inputs, positions, getFedArguments(loaded->functions[index]))) {
    SKERRY_TRY(checkKeysAgree(port, inputs, position));
    auto [name, tensor] = inputs[position];
    if (kFloats.contains(tensor.dtype()) && dtypeOf(argument) != port.dtype)
      tensor = SKERRY_TRY(encode(argument, kernels::cast(tensor, DType::F32)));
    arguments.push_back(SKERRY_TRY(at("array " + quote(name), port.conform(tensor))));
  }

  loaded->isCancelled = std::move(isCancelled);
  Tensors results = SKERRY_TRY(loaded->run(index, arguments));
  NamedTensors outputs;
  for (auto [port, result] : llvm::zip(signature.outputs, results))
    outputs.emplace_back(port.key, SKERRY_TRY(at("output " + quote(port.key), detach(result))));
  return outputs;
}

static Expected<NamedTensors> readFeed(const RunOptions &options, const Signature &signature) {
  NamedTensors inputs;
  if (holdsPictures(options.feed)) {
    PictureSamples samples =
        SKERRY_TRY(PictureSamples::open(options.feed, signature.inputs, options.pictures));
    if (samples.size() > 1)
      return fail("{0}: it has pictures for {1} runs\nGive --feed one of them.", options.feed,
                  samples.size());
    Sample sample = SKERRY_TRY(samples.read(0));
    for (auto [port, tensor] : llvm::zip(signature.inputs, sample))
      inputs.emplace_back(port.key, tensor);
  } else if (!options.feed.empty()) {
    for (const auto &[name, array] : SKERRY_TRY(formats::openArrays(options.feed)))
      inputs.emplace_back(name, array.read());
  }
  return inputs;
}

Expected<RunSummary> run(const RunOptions &options) {
  const std::vector<std::string> &keys = options.selection.signatures;
  if (keys.size() > 1 || options.selection.allSignatures)
    return fail("a run takes one signature\nGive --signature once.");
  SKERRY_TRY(checkIsNotInput(options.output, options.model));
  SKERRY_TRY(checkIsNotInput(options.output, options.feed));
  Model model = SKERRY_TRY(Model::load(options.model, options.selection));
  const Signature *signature = SKERRY_TRY(model.findSignature(keys.empty() ? "" : keys.front()));
  NamedTensors inputs = SKERRY_TRY(readFeed(options, *signature));

  RunSummary summary{{}, INFINITY};
  llvm::append_range(summary.keys, llvm::map_range(signature->outputs, std::mem_fn(&Port::key)));
  for (int turn : llvm::seq(options.repeats)) {
    auto start = std::chrono::steady_clock::now();
    NamedTensors outputs = SKERRY_TRY(model.run(inputs, signature->key));
    summary.seconds =
        std::min(summary.seconds,
                 std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
    if (turn == 0)
      summary.outputs = std::move(outputs);
  }
  if (model.isTflite()) {
    llvm::StringSet<> taken; // the tensors of a .tflite may share a name
    for (auto [output, port] : llvm::zip(summary.outputs, signature->outputs)) {
      output.first = port.tensorName;
      for (int copy = 1; !taken.insert(output.first).second; ++copy)
        output.first = formatted("{0}_{1}", port.tensorName, copy);
    }
  }
  if (!options.output.empty())
    SKERRY_TRY(formats::writeNpz(options.output, summary.outputs));
  return summary;
}

} // namespace skerry
