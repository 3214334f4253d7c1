#include "import/tflite_cut.h"

#include "support/spelling.h"
#include "support/text.h"

namespace skerry {

namespace lite = formats::lite;

static Expected<int32_t> findTensor(const lite::Subgraph &subgraph, StringRef name,
                                    ArrayRef<int32_t> likely) {
  auto found = llvm::find_if(subgraph.tensors,
                             [&](const lite::TensorInfo &tensor) { return tensor.name == name; });
  if (found != subgraph.tensors.end())
    return found - subgraph.tensors.begin();
  auto names =
      llvm::map_to_vector(likely, [&](int32_t index) { return subgraph.tensors[index].name; });
  auto all = llvm::map_to_vector(subgraph.tensors, std::mem_fn(&lite::TensorInfo::name));
  return fail("it has no tensor {0}{1}\nLikely names: {2}.", quote(name), suggest(name, all),
              quoteAll(names));
}

/// Keeps the operators that the outputs need or that only have effects, and the inputs that those
/// use.
static void prune(lite::Subgraph &subgraph, ArrayRef<int32_t> fed) {
  DenseSet<int32_t> needed(subgraph.outputs.begin(), subgraph.outputs.end());
  auto isComputed = [&](int32_t tensor) {
    return needed.contains(tensor) && !llvm::is_contained(fed, tensor);
  };
  std::vector<lite::Operator> kept;
  for (lite::Operator &op : llvm::reverse(subgraph.operators)) {
    if (!op.outputs.empty() && llvm::none_of(op.outputs, isComputed))
      continue;
    needed.insert_range(op.inputs);
    kept.push_back(std::move(op));
  }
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
    int32_t index = SKERRY_TRY(findTensor(subgraph, input.name, subgraph.inputs));
    if (input.constant || (input.shape && input.shape != subgraph.tensors[index].shape))
      return fail("the input {0} of a .tflite can be neither pinned nor resized\nDo that when you "
                  "convert the original model.",
                  quote(input.name));
    inputs.push_back(index);
  }
  for (const std::string &name : options.outputs)
    outputs.push_back(SKERRY_TRY(findTensor(subgraph, name, subgraph.outputs)));

  llvm::erase_if(subgraph.inputs,
                 [&](int32_t tensor) { return llvm::is_contained(inputs, tensor); });
  subgraph.inputs.insert(subgraph.inputs.begin(), inputs.begin(), inputs.end());
  if (!outputs.empty())
    subgraph.outputs = outputs;
  if (options.prunes)
    prune(subgraph, inputs);
  if (subgraph.inputs != oldInputs || subgraph.outputs != oldOutputs)
    llvm::erase_if(model.signatures,
                   [](const lite::Signature &signature) { return signature.subgraph == 0; });
  return Error::success();
}

} // namespace skerry
