// Turns each Flex op back into a `tf` op, by importing the NodeDef in its options.
#include "compat/tflite/passes.h"
#include "dialects/tfl/ops.h"
#include "flatbuffers/flexbuffers.h"
#include "frontends/tensorflow/node_importer.h"
#include "support/text.h"

#include "llvm/Support/LEB128.h"

namespace skerry::compat {

#define GEN_PASS_DEF_LIFTFLEXOPS
#include "compat/tflite/passes.h.inc"

namespace {

/// A graph of the one node that the options of a Flex op hold.
Expected<formats::Graph> readNode(StringRef options) {
  ArrayRef<uint8_t> bytes = llvm::arrayRefFromStringRef(options);
  if (!flexbuffers::VerifyBuffer(bytes.data(), bytes.size()))
    return fail("its options are not a FlexBuffer");
  flexbuffers::String node =
      flexbuffers::GetRoot(bytes.data(), bytes.size()).AsVector()[1].AsString();
  std::string message = "\n"; // the tag of `GraphDef.node`
  llvm::raw_string_ostream stream(message);
  llvm::encodeULEB128(node.size(), stream);
  stream << StringRef(node.c_str(), node.size());
  InputFile file = llvm::MemoryBuffer::getMemBufferCopy(message);
  return formats::Graph::read(file->getBuffer(), file);
}

Error lift(tfl::CustomOp op) {
  MLIRContext *context = op.getContext();
  formats::Graph graph =
      SKERRY_TRY(readNode(cast<tfl::ConstBytesAttr>(op.getCustomOption()).getBytes()));
  const formats::Node &node = graph.nodes().all().front();
  AttributeImporter attributes(context, graph.file(),
                               [&](StringRef name) { return StringAttr::get(context, name); });
  NodeParts parts = SKERRY_TRY(NodeImporter(context, graph, attributes).import(node));
  if (!parts.spec || parts.resultTypes.size() != op->getNumResults())
    return fail("TensorFlow has no such op");

  OperationState state(op.getLoc(), parts.spec->nameIn(context));
  state.addOperands(op->getOperands());
  // A .tflite lacks some of TensorFlow's element types, so those come from the node.
  for (auto [declared, imported] : llvm::zip(op->getResults(), parts.resultTypes))
    state.addTypes(toDType(imported) == dtypeOf(declared)
                       ? declared.getType()
                       : makeTensorType(findShape(declared), getElementTypeOrSelf(imported)));
  for (auto [spec, value] : llvm::zip(parts.spec->attrs, parts.attrs))
    if (value && (spec.defaultValue.empty() || !node.attr(spec.name).empty()))
      state.addAttribute(spec.name, value);
  for (auto [spec, value] : llvm::zip(parts.spec->derivedAttrs, parts.derivedAttrs))
    if (value && !node.attr(spec.name).empty())
      state.addAttribute(spec.name, value);
  op->replaceAllUsesWith(OpBuilder(op).create(state));
  op.erase();
  return Error::success();
}

struct LiftFlexOps : impl::LiftFlexOpsBase<LiftFlexOps> {
  using Base::Base;

  void runOnOperation() override {
    getOperation().walk([](tfl::CustomOp op) {
      StringRef code = op.getCustomCode();
      if (Error error = code.starts_with("Flex") ? lift(op) : Error::success())
        emitWarning(op.getLoc(),
                    formatted("{0} stays as it is: {1}", quote(code), toString(std::move(error))));
    });
  }
};

} // namespace

} // namespace skerry::compat
