#include "api/inspect_refused.h"

#include "frontends/tflite/model.h"

namespace skerry {

namespace {

namespace lite = formats::lite;

std::string nameElementType(const lite::TensorInfo &tensor) {
  return StringRef(lite::nameOf(tensor.storedType)).lower();
}

std::string describeTensor(const lite::TensorInfo &tensor) {
  return nameElementType(tensor) + (tensor.shape ? formatShape(*tensor.shape) : "[...]");
}

/// Nothing if a port is missing, or has a type that a `Port` cannot name.
std::optional<Signature> describePorts(const lite::Signature &signature,
                                       const lite::Subgraph &subgraph) {
  Signature described{signature.key};
  for (auto [stored, ports] : {std::pair(&signature.inputs, &described.inputs),
                               std::pair(&signature.outputs, &described.outputs)}) {
    for (const auto &[key, index] : *stored) {
      if (index < 0 || index >= std::ssize(subgraph.tensors) ||
          !lite::dtypeOf(subgraph.tensors[index].storedType))
        return std::nullopt;
      const lite::TensorInfo &tensor = subgraph.tensors[index];
      ports->push_back({key, tensor.name, tensor.dtype, tensor.shape});
    }
  }
  return described;
}

/// What stands in for the signatures of a file that has none.
lite::Signature makeDefaultSignature(const lite::Subgraph &subgraph) {
  lite::Signature signature{"main"};
  for (int32_t index : subgraph.inputs)
    signature.inputs.emplace_back(subgraph.tensors[index].name, index);
  for (int32_t index : subgraph.outputs)
    signature.outputs.emplace_back(subgraph.tensors[index].name, index);
  return signature;
}

class Outliner {
public:
  Outline run(const lite::Model &model) {
    for (const lite::Subgraph &subgraph : model.subgraphs)
      addGraph(subgraph);
    return std::move(outline);
  }

private:
  uint64_t countWeights(const lite::TensorInfo &tensor) {
    if (tensor.bufferSize == 0 || !countedBuffers.insert(tensor.buffer).second)
      return 0;
    Outline::Total &total = outline.weights[nameElementType(tensor)];
    total.count += checkedElementCount(tensor.shape.value_or(Shape())).value_or(0);
    total.weightBytes += tensor.bufferSize;
    return tensor.bufferSize;
  }

  const Outline::Node &addNode(Outline::Node node, ArrayRef<int32_t> inputs,
                               ArrayRef<int32_t> outputs, const lite::Subgraph &subgraph) {
    std::vector<Outline::Node> &nodes = outline.graphs.back().nodes;
    for (int32_t index : inputs) {
      if (index < 0)
        continue;
      node.operands.push_back({describeTensor(subgraph.tensors[index]), sources[index]});
      node.weightBytes += countWeights(subgraph.tensors[index]);
    }
    for (int32_t index : outputs) {
      node.resultTypes.push_back(describeTensor(subgraph.tensors[index]));
      sources[index] = nodes.size();
    }
    return nodes.emplace_back(std::move(node));
  }

  void addGraph(const lite::Subgraph &subgraph) {
    outline.graphs.push_back({subgraph.name});
    sources.assign(subgraph.tensors.size(), std::nullopt);
    for (int32_t index : subgraph.inputs)
      addNode({"input", subgraph.tensors[index].name}, {}, index, subgraph);
    for (const lite::Operator &op : subgraph.operators) {
      std::string kind =
          op.code == tflite::BuiltinOperator::CUSTOM ? op.customCode : lite::nameOf(op.code);
      std::string name = op.outputs.empty() ? "" : subgraph.tensors[op.outputs.front()].name;
      Outline::Total &total = outline.ops[kind];
      ++total.count;
      total.weightBytes += addNode({kind, name}, op.inputs, op.outputs, subgraph).weightBytes;
    }
    for (int32_t index : subgraph.outputs)
      addNode({"output", subgraph.tensors[index].name}, index, {}, subgraph);
  }

  Outline outline;
  DenseSet<uint32_t> countedBuffers;
  std::vector<std::optional<size_t>> sources; // the node that computes each tensor of the graph
};

} // namespace

std::optional<Inspection> inspectRefusedTflite(StringRef path) {
  std::optional<InputFile> file = llvm::expectedToOptional(openInput(path));
  std::optional<lite::Model> model =
      file ? llvm::expectedToOptional(readTflite(*file)) : std::nullopt;
  if (!model || model->refusal.empty())
    return std::nullopt;

  Inspection inspection{path.str(), nameOf(ModelFormat::Tflite).str()};
  if (model->signatures.empty())
    model->signatures.push_back(makeDefaultSignature(model->subgraphs.front()));
  for (const lite::Signature &signature : model->signatures)
    if (auto described = describePorts(signature, model->subgraphs[signature.subgraph]))
      inspection.signatures.push_back(std::move(*described));
  for (const auto &[name, bytes] : model->metadata)
    inspection.metadata.emplace_back(name, bytes.size());
  for (const formats::ZipFile &associated : model->associatedFiles)
    inspection.associatedFiles.emplace_back(associated.name, associated.contents.size());
  inspection.source = Outliner().run(*model);
  inspection.refusal = model->refusal;
  return inspection;
}

} // namespace skerry
