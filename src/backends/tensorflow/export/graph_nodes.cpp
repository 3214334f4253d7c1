#include "backends/tensorflow/export/graph_nodes.h"

#include "dialects/node_names.h"
#include "dialects/tf/ops.h"
#include "dialects/tf_executor/islands.h"
#include "support/text.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/JSON.h"

namespace skerry {

using namespace tf_executor;

Expected<GraphOp> getExportableGraph(FuncOp function) {
  constexpr const char *kAdvice =
      "Run -tf-functional-to-executor-conversion and -tf-executor-break-up-islands first.";
  GraphOp graph = getSoleGraph(function);
  if (!graph || !llvm::equal(graph.getResults(), graph->getNextNode()->getOperands()))
    return fail("the function {0} is not one tf_executor.graph\n{1}", quote(function.getName()),
                kAdvice);
  for (auto island : graph.getBody()->getOps<IslandOp>()) {
    Operation *op = getWrappedOp(island);
    if (!op)
      return fail("{0}: its island does not wrap exactly one op\n{1}",
                  describePlace(island.getLoc()), kAdvice);
    if (!tf::isTfOp(op) || op->getNumRegions() != 0)
      return fail("{0}: {1} is not an op of a GraphDef\nTurn it into TensorFlow's ops first.",
                  describePlace(op->getLoc()), op->getName().getStringRef());
  }
  return graph;
}

std::string legalizeNodeName(StringRef name, const GraphStyle &style) {
  SmallVector<llvm::UTF16, 64> letters;
  llvm::convertUTF8ToUTF16String(llvm::json::isUTF8(name) ? name.str() : llvm::json::fixUTF8(name),
                                 letters);
  std::string legal;
  for (auto [index, letter] : llvm::enumerate(letters)) {
    // A ">" starts a name within the name.
    StringRef marks = legal.empty()                 ? (style.isForLoading ? "" : "_")
                      : legal.back() == '>'         ? ""
                      : index + 1 == letters.size() ? "_-/"
                                                    : "_-/>";
    if (auto ascii = static_cast<char>(letter); letter < 0x80)
      legal += llvm::isAlnum(ascii) || marks.contains(ascii) ? ascii : '.';
    else
      legal += formatted("u{0:x-4}", letter);
  }
  return legal.empty() ? "." : legal;
}

std::vector<std::string> namePorts(StringRef function, FunctionType type) {
  std::string stem = function.lower();
  llvm::transform(stem, stem.begin(),
                  [](char letter) { return llvm::isAlnum(letter) ? letter : '_'; });
  stem.erase(stem.begin(), llvm::find_if(stem, llvm::isAlpha));
  UniqueNames names;
  std::vector<std::string> ports(type.getNumInputs() + type.getNumResults());
  for (std::string &port : ports)
    port = names.claim(stem.empty() ? "port" : stem);
  return ports;
}

/// Within a function an edge names the output of its node, and counts within that.
static std::vector<std::string> nameOutputs(Operation *op, size_t count, const GraphStyle &style) {
  std::vector<std::string> outputs;
  if (auto call = dyn_cast<tf::LegacyCallOp>(op)) {
    auto type = FunctionType::get(op->getContext(), op->getOperandTypes(), op->getResultTypes());
    std::vector<std::string> ports =
        namePorts(style.functionNames(call.getF().getRootReference()), type);
    for (StringRef port : llvm::drop_begin(ports, op->getNumOperands()))
      outputs.push_back((port + ":0").str());
    return outputs;
  }
  auto known = dyn_cast<TableOp>(op);
  const OpSpec *spec = OpSpec::of(OperationName(
      ("tf." + op->getName().stripDialect().split('.').first).str(), op->getContext()));
  for (auto [group, arg] : llvm::enumerate(spec ? spec->results : ArrayRef<ArgSpec>()))
    for (size_t index : llvm::seq<size_t>(known              ? known.getResultGroup(group).size()
                                          : arg.isVariadic() ? count
                                                             : 1))
      outputs.push_back(formatted("{0}:{1}", arg.name, index));
  while (outputs.size() < count) // the graph did not say what a custom op calls them
    outputs.push_back(formatted("output:{0}", outputs.size()));
  return outputs;
}

void NodeExporter::nameResults(Operation *node, Operation *op, StringRef name) {
  size_t count = llvm::count_if(node->getResultTypes(), llvm::IsaPred<TensorType>);
  std::vector<std::string> outputs =
      isInFunction ? nameOutputs(op, count, style) : std::vector<std::string>();
  for (size_t index = 0; index < count; ++index)
    edges[node->getResult(index)] = isInFunction ? formatted("{0}:{1}", name, outputs[index])
                                    : index      ? formatted("{0}:{1}", name, index)
                                                 : name.str();
  edges[node->getResults().back()] = ("^" + name).str();
}

Error NodeExporter::exportNodes(GraphOp graph) {
  DenseMap<Operation *, std::string>
      backEdges; // their names; the nodes stand where the edges start
  for (Operation &node : graph.getBody()->without_terminator()) {
    Operation *op = isa<IslandOp>(node) ? &node.getRegion(0).front().front() : &node;
    auto sink = dyn_cast<NextIterationSinkOp>(node);
    if (sink)
      op = sink.getToken().getDefiningOp();
    StringRef given = getNodeName(op->getLoc());
    std::string name = sink ? backEdges.lookup(op)
                            : names.claim(legalizeNodeName(
                                  given.empty() ? op->getName().getStringRef() : given, style));
    if (!sink)
      nameResults(&node, op, name);
    if (isa<NextIterationSourceOp>(node)) {
      backEdges[op] = name;
      continue;
    }

    proto::NodeDef &exported = *nodes.Add();
    exported = SKERRY_TRY(at(describePlace(op->getLoc()), exportNodeDef(op, &style)));
    exported.set_name(name);

    OperandRange wrapped =
        isa<IslandOp>(node) ? op->getOperands() : node.getOperands().take_front(0);
    llvm::SmallSetVector<Value, 4> controls;
    for (Value input : llvm::concat<Value>(wrapped, node.getOperands().drop_front(sink ? 1 : 0)))
      if (!isControl(input) || controls.insert(input))
        exported.add_input(edges.lookup(input));
  }
  return Error::success();
}

Expected<proto::NodeDef *> NodeExporter::addNode(StringRef name, StringRef type,
                                                 ArrayRef<std::string> inputs,
                                                 DictionaryAttr attrs) {
  proto::NodeDef *node = nodes.Add();
  node->set_name(name.str());
  node->set_op(type.str());
  node->mutable_input()->Add(inputs.begin(), inputs.end());
  if (attrs)
    SKERRY_TRY(exportAttrs(attrs, *node->mutable_attr(), style.functionNames));
  return node;
}

} // namespace skerry
