#include "frontends/tflite/cut.h"

#include "shapes/dim.h"
#include "support/spelling.h"
#include "support/text.h"

namespace skerry {

namespace lite = formats::lite;

/// The tensor of the first subgraph that has the key or the name `name`. An error suggests its
/// inputs or its outputs.
static Expected<int32_t> findTensor(const lite::Model &model, StringRef name, bool isInput) {
  const lite::Subgraph &subgraph = model.subgraphs.front();
  std::vector<std::string> likely;
  for (const lite::Signature &signature : model.signatures) {
    for (const auto &[key, tensor] : isInput ? signature.inputs : signature.outputs) {
      if (signature.subgraph != 0 ||
          !llvm::is_contained(isInput ? subgraph.inputs : subgraph.outputs, tensor))
        continue;
      if (key == name)
        return tensor;
      likely.push_back(key);
    }
  }
  auto names = llvm::map_to_vector(subgraph.tensors, std::mem_fn(&lite::TensorInfo::name));
  if (const auto *found = llvm::find(names, name); found != names.end())
    return found - names.begin();
  if (likely.empty())
    for (int32_t tensor : isInput ? subgraph.inputs : subgraph.outputs)
      likely.push_back(names[tensor]);
  llvm::append_range(names, likely);
  return fail("it has no tensor {0}{1}\nLikely names: {2}.", quote(name), suggest(name, names),
              quoteAll(likely));
}

/// Leaves the `ports` that are among `tensors`, and tells whether each of those has one.
static bool narrow(lite::Signature::Ports &ports, ArrayRef<int32_t> tensors) {
  llvm::erase_if(ports,
                 [&](const auto &port) { return !llvm::is_contained(tensors, port.second); });
  return std::ranges::is_permutation(llvm::to_vector(llvm::make_second_range(ports)), tensors);
}

/// Whether `op`, or an operator that it calls, has no outputs, and so runs for its effects.
static bool hasEffects(const lite::Operator &op, const lite::Model &model) {
  DenseSet<size_t> called;
  SmallVector<const lite::Operator *> pending = {&op};
  while (!pending.empty()) {
    const lite::Operator *next = pending.pop_back_val();
    if (next->outputs.empty())
      return true;
    for (const lite::Option &option : next->options) {
      if (!option.field.ends_with("subgraph_index"))
        continue;
      auto callee = static_cast<size_t>(std::get<int64_t>(option.value));
      if (callee < model.subgraphs.size() && called.insert(callee).second)
        llvm::append_range(pending, llvm::make_pointer_range(model.subgraphs[callee].operators));
    }
  }
  return false;
}

/// Keeps the operators of the first subgraph that its outputs need or that have effects, and the
/// inputs that those use.
static void prune(lite::Model &model, ArrayRef<int32_t> fed) {
  lite::Subgraph &subgraph = model.subgraphs.front();
  DenseSet<int32_t> needed(subgraph.outputs.begin(), subgraph.outputs.end());
  auto isComputed = [&](int32_t tensor) {
    return needed.contains(tensor) && !llvm::is_contained(fed, tensor);
  };
  std::vector<lite::Operator> kept;
  for (const lite::Operator &op : llvm::reverse(subgraph.operators)) {
    if (llvm::none_of(op.outputs, isComputed) && !hasEffects(op, model))
      continue;
    needed.insert_range(op.inputs);
    kept.push_back(op);
  }
  if (kept.size() < subgraph.operators.size()) // what is left may run on an older runtime
    llvm::erase_if(model.metadata,
                   [](const auto &entry) { return entry.first == lite::kRuntimeKey; });
  subgraph.operators.assign(kept.rbegin(), kept.rend());
  subgraph.controlEdges.clear(); // the order of the operators stays, and implies them
  llvm::erase_if(subgraph.inputs, [&](int32_t tensor) {
    return !needed.contains(tensor) && !llvm::is_contained(fed, tensor);
  });
}

Error cutModel(lite::Model &model, const TfliteImportOptions &options) {
  lite::Subgraph &subgraph = model.subgraphs.front();
  std::vector<int32_t> inputs, outputs, oldInputs = subgraph.inputs, oldOutputs = subgraph.outputs;
  for (const InputChoice &input : options.inputs) {
    int32_t index = SKERRY_TRY(findTensor(model, input.name, /*isInput=*/true));
    lite::TensorInfo &tensor = subgraph.tensors[index];
    if (input.constant ||
        (input.shape && tensor.shape && failed(verifyCompatibleShape(*input.shape, *tensor.shape))))
      return fail("the input {0} of a .tflite can be neither pinned nor resized, but for its "
                  "dynamic sizes\nDo that when you convert the original model.",
                  quote(input.name));
    if (input.shape && input.shape != tensor.shape) {
      tensor.shape =
          toShape(*unify(toDims(*input.shape), toDims(tensor.shape.value_or(*input.shape))));
      tensor.defaultShape.clear();
    }
    inputs.push_back(index);
  }
  for (const std::string &name : options.outputs)
    outputs.push_back(SKERRY_TRY(findTensor(model, name, /*isInput=*/false)));

  llvm::erase_if(subgraph.inputs,
                 [&](int32_t tensor) { return llvm::is_contained(inputs, tensor); });
  subgraph.inputs.insert(subgraph.inputs.begin(), inputs.begin(), inputs.end());
  if (!outputs.empty())
    subgraph.outputs = outputs;
  if (options.prunes)
    prune(model, inputs);
  if (subgraph.inputs == oldInputs && subgraph.outputs == oldOutputs)
    return Error::success();
  // A signature stays only if it has a key for each port.
  std::vector<lite::Signature> kept;
  for (lite::Signature &signature : model.signatures)
    if (signature.subgraph != 0 ||
        (narrow(signature.inputs, subgraph.inputs) && narrow(signature.outputs, subgraph.outputs)))
      kept.push_back(std::move(signature));
  model.signatures = std::move(kept);
  return Error::success();
}

} // namespace skerry
