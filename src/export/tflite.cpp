#include "dialects/node_names.h"
#include "dialects/tf_saved_model/ops.h"
#include "dialects/tfl/ops.h"
#include "export/export.h"
#include "export/tflite_operator.h"
#include "support/text.h"

namespace skerry {
namespace {

namespace lite = formats::lite;
using namespace tf_saved_model;

/// Hands out "name", "name1", "name2", ...
class UniqueNames {
public:
  void reserve(StringRef name) { nextNumber.try_emplace(name, 1); }

  std::string claim(StringRef stem) {
    std::string name = stem.str();
    while (!nextNumber.try_emplace(name, 1).second)
      name = (stem + Twine(nextNumber[stem]++)).str();
    return name;
  }

private:
  llvm::StringMap<unsigned> nextNumber;
};

class ModelExporter {
public:
  Expected<lite::Model> run(ModuleOp module) {
    SmallVector<FuncOp> functions(module.getOps<FuncOp>());
    auto isEntry = [](FuncOp function) {
      return function.getName() == "main" ||
             (!isInitializer(function) &&
              (function->hasAttr(kEntryFunction) || isExported(function)));
    };
    llvm::sort(functions, [&](FuncOp left, FuncOp right) {
      auto rank = [&](FuncOp function) {
        return function.getName() == "main" ? 0 : isEntry(function) ? 1 : 2;
      };
      return rank(left) != rank(right) ? rank(left) < rank(right)
                                       : left != right && left->isBeforeInBlock(right);
    });
    if (functions.empty() || !isEntry(functions.front()))
      return fail("it has no function to start from\nName one @main.");

    model.description = "MLIR Converted.";
    for (FuncOp function : functions) {
      subgraphOf.try_emplace(function.getName(), subgraphOf.size());
      TensorNames ports = TensorNames::of(function);
      for (StringRef name : llvm::concat<StringRef>(ports.inputs, ports.outputs))
        names.reserve(name);
    }
    bool hasOneEntry = llvm::count_if(functions, isEntry) == 1;
    for (FuncOp function : functions)
      SKERRY_TRY(
          exportFunction(function, hasOneEntry && isEntry(function) ? "main" : function.getName()));
    exportMetadata(module);
    return std::move(model);
  }

private:
  Error exportFunction(FuncOp function, StringRef name) {
    if (!function.getBody().hasOneBlock())
      return fail("the function {0} does not have exactly one block\nLower it first.",
                  quote(function.getName()));
    lite::Subgraph &subgraph = model.subgraphs.emplace_back();
    subgraph.name = name;
    tensorOf.clear();

    TensorNames ports = TensorNames::of(function);
    OperandRange outputs = function.front().getTerminator()->getOperands();
    portNames.clear();
    for (auto [value, portName] : llvm::zip(function.getArguments(), ports.inputs))
      portNames.try_emplace(value, portName);
    for (auto [value, portName] : llvm::zip(outputs, ports.outputs))
      portNames.try_emplace(value, portName);

    for (BlockArgument argument : function.getArguments()) {
      std::string stem =
          formatted("{0}arg{1}", name == "main" ? "" : name.str() + "_", argument.getArgNumber());
      subgraph.inputs.push_back(SKERRY_TRY(addTensor(argument, stem)));
    }
    for (Operation &op : function.front().without_terminator())
      if (Error error = exportOp(&op))
        return at(describePlace(op.getLoc()), std::move(error));
    for (Value output : outputs)
      subgraph.outputs.push_back(tensorOf.lookup(output));
    if (!isInitializer(function))
      for (StringRef key : getExportedNames(function))
        exportSignature(function, key);
    return Error::success();
  }

  Expected<int32_t> addTensor(Value value, StringRef stem) {
    if (tfl::isOmitted(value))
      return tensorOf[value] = -1;
    std::optional<DType> dtype = toDType(value.getType());
    if (!dtype || !isa<TensorType>(value.getType()))
      return fail("skerry cannot write a value of the type {0}\nChange it to a plain tensor.",
                  value.getType());
    std::optional<Tensor> data = findConstant(value);
    if (isConstant(value) && !data)
      return fail(
          "its constant has no data that fits its type\nWrite the file again with skerry convert.");
    StringRef portName = portNames.lookup(value);
    std::vector<lite::TensorInfo> &tensors = model.subgraphs.back().tensors;
    tensors.push_back({portName.empty() ? names.claim(stem) : portName.str(), *dtype,
                       data ? Shape(data->shape()) : findShape(value), data});
    return tensorOf[value] = static_cast<int32_t>(tensors.size() - 1);
  }

  Error exportOp(Operation *op) {
    StringRef node = getNodeName(op->getLoc());
    std::vector<int32_t> outputs;
    for (Value result : op->getResults())
      outputs.push_back(
          SKERRY_TRY(addTensor(result, node.empty() ? op->getName().getStringRef() : node)));
    if (op->hasTrait<OpTrait::ConstantLike>())
      return Error::success();

    ExportedOperator exported = SKERRY_TRY(exportOperator(op, subgraphOf));
    if (naturalLess(oldestRuntime, exported.runtime))
      oldestRuntime = exported.runtime;
    for (Value operand : op->getOperands())
      exported.op.inputs.push_back(tensorOf.lookup(operand));
    exported.op.outputs = std::move(outputs);
    model.subgraphs.back().operators.push_back(std::move(exported.op));
    return Error::success();
  }

  void exportSignature(FuncOp function, StringRef key) {
    auto portsOf = [&](ArrayRef<int32_t> tensors, StringRef (*getKey)(FuncOp, unsigned)) {
      lite::Signature::Ports ports;
      for (auto [index, tensor] : llvm::enumerate(tensors))
        ports.emplace_back(getKey(function, index), tensor);
      llvm::sort(ports, [](auto &left, auto &right) {
        return left.first == right.first ? left.second < right.second
                                         : naturalLess(left.first, right.first);
      });
      return ports;
    };
    const lite::Subgraph &subgraph = model.subgraphs.back();
    model.signatures.push_back({key.str(), static_cast<uint32_t>(model.subgraphs.size() - 1),
                                portsOf(subgraph.inputs, getInputKey),
                                portsOf(subgraph.outputs, getOutputKey)});
  }

  void exportMetadata(ModuleOp module) {
    if (auto entries = module->getAttrOfType<DictionaryAttr>("tfl.metadata"))
      for (NamedAttribute entry : entries)
        if (auto bytes = dyn_cast<StringAttr>(entry.getValue());
            bytes && entry.getName() != kRuntimeKey)
          model.metadata.emplace_back(entry.getName().str(), bytes.str());
    std::string version = oldestRuntime.str();
    version.resize(kRuntimeSize);
    model.metadata.emplace_back(kRuntimeKey, version);
  }

  static constexpr StringRef kRuntimeKey = "min_runtime_version";
  static constexpr size_t kRuntimeSize = 16;

  lite::Model model;
  UniqueNames names;
  StringRef oldestRuntime; // that has all the operators so far
  SubgraphIndices subgraphOf;
  DenseMap<Value, int32_t> tensorOf;
  DenseMap<Value, StringRef> portNames;
};

} // namespace

Expected<lite::Model> exportTflite(ModuleOp module) { return ModelExporter().run(module); }

} // namespace skerry
