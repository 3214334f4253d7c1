// A model can mark a function as the implementation of a larger op, for which the runtime or the
// application has a kernel.
#include "backends/tflite/legalize/detection_stubs.h"
#include "backends/tflite/legalize/implementations.h"
#include "compat/tflite/fused_rnn.h"
#include "compat/tflite/passes.h"
#include "flatbuffers/flexbuffers.h"
#include "support/text.h"

namespace skerry::compat {

#define GEN_PASS_DEF_FUSECOMPOSITEFUNCTIONS
#include "compat/tflite/passes.h.inc"

namespace {

using namespace legalize;

constexpr llvm::StringLiteral kFusable = "tfl_fusable_op";

Error fuseEmbedding(FuncOp function) {
  SKERRY_TRY(checkArity(function, 2, 1));
  setImplements(function, "embedding_lookup");
  replaceBody(function, [&](OpBuilder &builder) -> SmallVector<Value> {
    return tf::create<tfl::EmbeddingLookupOp>(builder, function.getLoc(), function.getResultTypes(),
                                              {function.getArgument(1), function.getArgument(0)})
        ->getResults();
  });
  return Error::success();
}

/// The further arguments only tune TensorFlow's algorithm.
Error fuseSuppression(FuncOp function) {
  constexpr unsigned kOperands = 5;
  if (function.getNumArguments() < kOperands || function.getNumResults() != 2)
    return fail("the op takes at least {0} tensors and gives 2", kOperands);
  if (auto boxes = dyn_cast<RankedTensorType>(function.getArgumentTypes()[0]);
      !boxes || boxes.getRank() != 2)
    return fail("the op takes one matrix of boxes, and no batch");
  replaceBody(function, [&](OpBuilder &builder) -> SmallVector<Value> {
    return tf::create<tfl::NonMaxSuppressionV4Op>(builder, function.getLoc(),
                                                  function.getResultTypes(),
                                                  function.getArguments().take_front(kOperands))
        ->getResults();
  });
  return Error::success();
}

/// The options are the bytes of the runtime's `TfLitePoolParams`.
Error fuseUnpooling(FuncOp function, DictionaryAttr attrs) {
  SKERRY_TRY(checkArity(function, 2, 1));
  auto padding = attrs.getAs<StringAttr>("padding");
  if (!padding || (padding != "SAME" && padding != "VALID"))
    return fail("the op needs the padding SAME or VALID");
  SmallVector<int32_t> fields = {padding == "SAME" ? 1 : 2};
  for (StringRef name : {"strides", "pool_size"}) {
    auto pair = attrs.getAs<ArrayAttr>(name);
    if (!pair || pair.size() != 2 || !llvm::all_of(pair, llvm::IsaPred<IntegerAttr>))
      return fail("the op needs two integers as {0}", name);
    for (Attribute size : llvm::reverse(pair)) // the width comes first
      fields.push_back(cast<IntegerAttr>(size).getValue().getSExtValue());
  }
  fields.append(5, 0); // no activation, and room for the padding that the kernel computes
  setImplements(function, "MaxUnpooling2D");
  becomeCustomOp(function, "MaxUnpooling2D",
                 {reinterpret_cast<const uint8_t *>(fields.data()), fields.size_in_bytes()});
  return Error::success();
}

Error fuseWarp(FuncOp function) {
  SKERRY_TRY(checkArity(function, 2, 1));
  auto isImage = [](Type type) {
    auto tensor = dyn_cast<RankedTensorType>(type);
    return tensor && tensor.getRank() == 4 && tensor.getElementType().isF32();
  };
  if (!llvm::all_of(function.getArgumentTypes(), isImage) ||
      !isImage(function.getResultTypes().front()))
    return fail("the op takes and gives float32 of rank 4");
  setImplements(function, "DenseImageWarp");
  becomeCustomOp(function, "DenseImageWarp", {});
  return Error::success();
}

/// For a function whose author has a kernel of their own for it.
Error fuseMarked(FuncOp function, StringRef code, DictionaryAttr attrs) {
  flexbuffers::Builder options;
  size_t start = options.StartMap();
  for (NamedAttribute attr : attrs) {
    if (attr.getName() == kFusable)
      continue;
    options.Key(attr.getName().str());
    if (auto flag = dyn_cast<BoolAttr>(attr.getValue()))
      options.Bool(flag.getValue());
    else if (auto integer = dyn_cast<IntegerAttr>(attr.getValue()))
      options.Int(integer.getValue().getSExtValue());
    else if (auto number = dyn_cast<FloatAttr>(attr.getValue()))
      options.Float(static_cast<float>(number.getValueAsDouble()));
    else if (auto text = dyn_cast<StringAttr>(attr.getValue()))
      options.String(text.str());
    else
      return fail("its option {0} is not a number, a bool or a string", quote(attr.getName()));
  }
  options.EndMap(start);
  options.Finish();
  becomeCustomOp(function, code, options.GetBuffer());
  return Error::success();
}

Error fuseByName(FuncOp function, StringRef name, DictionaryAttr attrs) {
  if (name == "embedding_matmul")
    return fuseEmbedding(function);
  if (name == "non_max_suppression_padded_v2")
    return fuseSuppression(function);
  if (name == kDetection)
    return fuseDetection(function, attrs);
  if (name == "addons:MaxUnpooling2D")
    return fuseUnpooling(function, attrs);
  if (name == "addons:DenseImageWarp")
    return fuseWarp(function);
  if (auto isMarked = attrs.getAs<BoolAttr>(kFusable); isMarked && isMarked.getValue())
    return fuseMarked(function, name, attrs);
  return Error::success();
}

struct FuseCompositeFunctions : impl::FuseCompositeFunctionsBase<FuseCompositeFunctions> {
  using Base::Base;

  Error fuse(FuncOp function, bool isLstm) {
    if (auto name = function->getAttrOfType<StringAttr>(kImplements))
      return fuseByName(function, name, DictionaryAttr::get(&getContext()));
    if (auto call = function->getAttrOfType<tf_type::FuncAttr>(kImplements))
      return fuseByName(function, call.getName().getLeafReference(), call.getAttrs());
    if (!isLstm)
      return Error::success();
    SKERRY_TRY(checkLstmTypes(function));
    replaceBody(function,
                [&](OpBuilder &builder) { return emitFusedLstm(function, cellClip, builder); });
    return Error::success();
  }

  void runOnOperation() override {
    SymbolTableCollection symbols;
    SymbolUserMap users(symbols, getOperation());
    // Decided up front, since a new body drops the calls in the old one.
    SmallVector<std::pair<FuncOp, bool>> functions;
    for (auto function : getOperation().getOps<FuncOp>())
      functions.emplace_back(function, isFusableLstm(function, users.getUsers(function)));
    for (auto [function, isLstm] : functions)
      if (Error error = fuse(function, isLstm))
        emitWarning(function.getLoc(), formatted("{0} is not fused: {1}", quote(function.getName()),
                                                 toString(std::move(error))));
  }
};

} // namespace

} // namespace skerry::compat
