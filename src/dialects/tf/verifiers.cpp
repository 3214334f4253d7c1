#include "dialects/tf/verifiers.h"

#include "dialects/tf/control_flow.h"
#include "dialects/tf/runtime_ops.h"
#include "dialects/tf_type/compatibility.h"

namespace skerry::tf {

std::optional<int64_t> findElementCount(Value value) {
  if (std::optional<Tensor> constant = findConstant(value))
    return constant->count();
  return isRanked(value) ? checkedElementCount(shapeOf(value)) : std::nullopt;
}

static Error checkWindow(TableOp op) {
  size_t rank = op.get<StringRef>("data_format").size();
  for (StringRef name : {"ksize", "strides", "dilations"}) {
    auto entries = op.get<ArrayAttr>(name);
    auto isValid = [](IntegerAttr entry) {
      return entry.getType().isInteger(64) && entry.getInt() > 0;
    };
    if (entries &&
        (entries.size() != rank || !llvm::all_of(entries.getAsRange<IntegerAttr>(), isValid)))
      return fail("needs {0} positive 64-bit numbers in '{1}'", rank, name);
  }
  Ints pads = op.get<Ints>("explicit_paddings");
  return require(op.get<StringRef>("padding") != "EXPLICIT" ||
                     (pads.size() == 2 * rank && *llvm::min_element(pads) >= 0),
                 "needs two paddings for each axis, and no negative one");
}

static Error checkChannelsFirst(TableOp op) {
  return require(op.get<StringRef>("data_format") != "NCHW" || !isRanked(op.getOperand(0)) ||
                     rankOf(op.getOperand(0)) > 2,
                 "needs a rank of at least 3 for NCHW");
}

static Error checkFakeQuant(TableOp op) {
  auto bits = op.get<int64_t>("num_bits");
  if (op->getNumOperands() == 1 && op.get<float>("min") >= op.get<float>("max"))
    return fail("needs 'min' to be below 'max'");
  return require(bits >= 2 && bits <= 16, "needs from 2 to 16 bits");
}

static Error checkStridedSlice(TableOp op) {
  SmallVector<int64_t> counts;
  for (Value bound : op->getOperands().slice(1, 3))
    if (std::optional<int64_t> count = findElementCount(bound))
      counts.push_back(*count);
  if (!llvm::all_equal(counts) || (!counts.empty() && counts.front() >= 32))
    return fail("needs as many begins as ends and strides, and fewer than 32");
  if (llvm::is_contained(findInts(op.getOperand(3)).value_or(Ints()), 0))
    return fail("has a stride of 0");
  return require(llvm::popcount<uint64_t>(op.get<int64_t>("ellipsis_mask")) <= 1,
                 "has several ellipses");
}

/// `sizes` is the shape of a value of the type `measured`, which may be null.
static Error checkSizesOf(Type measured, Value sizes) {
  int64_t count = findElementCount(sizes).value_or(kDynamicDim);
  if (auto ranked = dyn_cast_if_present<RankedTensorType>(measured))
    return require(count == kDynamicDim || count == ranked.getRank(),
                   "gives {0} sizes for a tensor of rank {1}", count, ranked.getRank());
  if (measured && count != kDynamicDim)
    emitWarning(sizes.getLoc(), "the result assumes a rank that the operand's type does not state");
  return Error::success();
}

static Error checkShapes(TableOp op) {
  SKERRY_TRY(
      require(op->getNumOperands() == op->getNumResults(), "needs one result for each operand"));
  for (auto [operand, result] : llvm::zip(op->getOperands(), op->getResults()))
    SKERRY_TRY(checkSizesOf(operand.getType(), result));
  return Error::success();
}

static Error checkVariableShape(VariableShapeOp op) {
  SKERRY_TRY(require(findElementCount(op.getInput()).value_or(1) == 1 &&
                         getSubtypes(op.getInput().getType()).size() <= 1,
                     "needs one variable, of one type"));
  return checkSizesOf(getContentsType(op.getInput()), op.getResult());
}

static Error checkHoldsOneType(TableOp op) {
  return require(getContentsType(op.getResult()) != nullptr,
                 "needs a result type that says what it holds");
}

static Error checkConcatOffset(ConcatOffsetOp op) {
  SKERRY_TRY(
      require(op.getShape().size() == op->getNumResults(), "needs one offset for each shape"));
  SmallVector<Type> types(op.getShape().getTypes());
  llvm::append_range(types, op->getResultTypes());
  return require(succeeded(verifyCompatibleShapes(types)),
                 "needs shapes and offsets of one length");
}

static Error checkVecPermute(DataFormatVecPermuteOp op) {
  auto fits = [&](ArrayRef<int64_t> shape) {
    return succeeded(verifyCompatibleShape(shapeOf(op.getX()), shape));
  };
  auto axes = std::ssize(op.getSrcFormat());
  return require(!isRanked(op.getX()) || fits(axes) || fits(axes - 2) || fits({axes, 2}),
                 "needs one number or one pair for each axis");
}

static Error checkEinsum(EinsumOp op) {
  return require(op->getNumOperands() <= 2, "needs one or two operands");
}

static Error checkParseExample(ParseExampleV2Op op) {
  for (ResultRange part : {op.getSparseIndices(), op.getSparseValues(), op.getSparseShapes()})
    SKERRY_TRY(require(std::ssize(part) == std::ssize(op.getSparseValues()),
                       "needs indices, values and a shape for each sparse feature"));
  auto declared = op->getAttrOfType<IntegerAttr>("num_sparse");
  return require((!declared || declared.getValue() == op.getSparseValues().size()) &&
                     op.getDenseValues().size() == op.getDenseDefaults().size() &&
                     op.getRaggedValues().size() == op.getRaggedRowSplits().size(),
                 "has results that do not match its features");
}

/// Each operand named "...scales" is followed by its zero points, and has an axis by the same
/// prefix.
static Error checkUniformParameters(TableOp op) {
  for (auto [index, arg] : llvm::enumerate(op.getSpec().operands)) {
    StringRef prefix = arg.name;
    if (!prefix.consume_back("scales"))
      continue;
    int64_t rank = op.get<int64_t>((prefix + "quantization_axis").str()) == -1 ? 0 : 1;
    Value scales = op.getOperand(index), zeroPoints = op.getOperand(index + 1);
    auto hasRank = [&](Value value) { return !isRanked(value) || rankOf(value) == rank; };
    if (!hasRank(scales) || !hasRank(zeroPoints) ||
        failed(verifyCompatibleShape(scales.getType(), zeroPoints.getType())))
      return fail("needs '{0}' and as many zero points, of rank {1}", arg.name, rank);
  }
  return Error::success();
}

static Error checkIfrtCall(IfrtCallOp op) {
  Ints indices = op.getVariableArgIndices();
  return require(
      llvm::is_sorted(indices, std::less_equal()) &&
          (indices.empty() || (indices.front() >= 0 && indices.back() < op->getNumOperands())),
      "needs the positions of its variables in rising order");
}

static Error checkYield(YieldOp op) {
  Operation *parent = op->getParentOp();
  return require(parent && isTfOp(parent), "can only end a region of a tf op");
}

void addVerifiers(MLIRContext *context) {
  Verifiers verifiers(context);
  verifiers.add<IfRegionOp, CaseRegionOp, WhileRegionOp>(checkControlFlow);
  verifiers.add(checkYield);
  verifiers.add<AvgPoolOp, Conv2DOp, Conv3DOp>(checkWindow);
  verifiers.add<BiasAddOp, BiasAddGradOp>(checkChannelsFirst);
  verifiers.add<FakeQuantWithMinMaxArgsOp, FakeQuantWithMinMaxVarsOp,
                FakeQuantWithMinMaxVarsPerChannelOp>(checkFakeQuant);
  verifiers.add<StridedSliceOp, StridedSliceGradOp>(checkStridedSlice);
  verifiers.add<ShapeOp, ShapeNOp>(checkShapes);
  verifiers.add(checkVariableShape);
  verifiers.add<VarHandleOp, TensorListReserveOp, EmptyTensorListOp>(checkHoldsOneType);
  verifiers.add(checkConcatOffset);
  verifiers.add(checkVecPermute);
  verifiers.add(checkEinsum);
  verifiers.add(checkParseExample);
  verifiers.add<UniformQuantizeOp, UniformRequantizeOp, UniformDequantizeOp, UniformQuantizedDotOp,
                UniformQuantizedDotHybridOp, UniformQuantizedConvolutionOp,
                UniformQuantizedConvolutionHybridOp, UniformQuantizedAddOp,
                UniformQuantizedClipByValueOp>(checkUniformParameters);
  verifiers.add(checkIfrtCall);
  addCalleeVerifiers(verifiers);
  addXlaVerifiers(verifiers);
}

} // namespace skerry::tf
