// The checks of single `tf` ops that their rows cannot state.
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

static Error checkFakeQuant(FakeQuantWithMinMaxArgsOp op) {
  return require(op.getMin() < op.getMax(), "needs 'min' to be below 'max'");
}

static Error checkStridedSlice(TableOp op) {
  constexpr int64_t kBitsInMasks = 32;
  for (Value bound : op->getOperands().slice(1, 3))
    if (findElementCount(bound).value_or(0) >= kBitsInMasks)
      return fail("needs fewer than {0} begins, ends and strides", kBitsInMasks);
  if (llvm::is_contained(findInts(op.getOperand(3)).value_or(Ints()), 0))
    return fail("has a stride of 0");
  return require(llvm::popcount<uint64_t>(op.get<int64_t>("ellipsis_mask")) <= 1,
                 "has several ellipses");
}

static Error checkConstant(ConstOp op) {
  if (!isRanked(op.getOutput()))
    return Error::success();
  // TensorFlow lets the two shapes differ as broadcasting does.
  ArrayRef<int64_t> stored = op.getValue().getShapedType().getShape();
  for (auto [size, declared] :
       llvm::zip(llvm::reverse(stored), llvm::reverse(shapeOf(op.getOutput()))))
    if (size != declared && size != 1 && declared != 1 && declared != kDynamicDim)
      return fail("holds {0}, but is declared to give {1}", formatShape(stored),
                  formatShape(shapeOf(op.getOutput())));
  return Error::success();
}

static Error checkIdentity(IdentityOp op) {
  Type input = op.getInput().getType(), output = op.getOutput().getType();
  return require(areCastCompatible(input, output) && (isRefType(input) || !isRefType(output)),
                 "cannot pass {0} on as {1}", input, output);
}

/// Whatever the axis is, the parts agree along all others.
static Error checkConcat(TableOp op) {
  OperandRange parts = op.getOperandGroup(isa<ConcatOp>(op.getOperation()) ? 1 : 0);
  llvm::SmallDenseMap<size_t, int64_t> firstSizes;
  llvm::SmallDenseSet<size_t> differing;
  for (Value part : llvm::make_filter_range(parts, isRanked))
    for (auto [axis, size] : llvm::enumerate(shapeOf(part)))
      if (size != kDynamicDim && firstSizes.try_emplace(axis, size).first->second != size)
        differing.insert(axis);
  return require(differing.size() <= 1, "joins shapes that differ along more than one axis");
}

static Error checkGather(GatherV2Op op) {
  int64_t batchAxes = op.getBatchDims();
  if (isRanked(op.getIndices())) {
    int64_t rank = rankOf(op.getIndices());
    SKERRY_TRY(require(batchAxes >= -rank && batchAxes <= rank,
                       "has more batch axes than its indices have axes"));
    batchAxes = fromFront(batchAxes, rank);
  }
  std::optional<int64_t> axis = findInt(op.getAxis());
  if (axis && isRanked(op.getParams()))
    axis = fromFront(*axis, rankOf(op.getParams()));
  return require(!axis || *axis < 0 || *axis >= batchAxes, "gathers along one of its batch axes");
}

static Error checkScatter(TensorScatterUpdateOp op) {
  return require(!isRanked(op.getTensor()) || !isRanked(op.getIndices()) ||
                     shapeOf(op.getIndices()).back() <= rankOf(op.getTensor()),
                 "has indices into more axes than its tensor has");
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

static Error checkVecPermute(DataFormatVecPermuteOp op) {
  auto fits = [&](ArrayRef<int64_t> shape) {
    return succeeded(verifyCompatibleShape(shapeOf(op.getX()), shape));
  };
  auto axes = std::ssize(op.getSrcFormat());
  return require(!isRanked(op.getX()) || fits(axes) || fits(axes - 2) || fits({axes, 2}),
                 "needs one number or one pair for each axis");
}

static Error checkParseExample(ParseExampleV2Op op) {
  auto declared = op->getAttrOfType<IntegerAttr>("num_sparse");
  return require(!declared || declared.getValue() == op.getSparseValues().size(),
                 "needs results for 'num_sparse' sparse features");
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
  auto isResource = [](Type type) { return toDType(type) == DType::Resource; };
  if (llvm::any_of(op->getOperandTypes(), isResource) ||
      llvm::any_of(op->getResultTypes(), isResource))
    return fail("cannot take or give a resource");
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

void enforceConstraints(MLIRContext *context, ArrayRef<Constraint> table) {
  addConstraints(context, table);
  const OpSpec *previous = nullptr;
  for (const Constraint &constraint : table)
    if (std::exchange(previous, constraint.op) != constraint.op)
      Verifiers(context).add(*constraint.op, checkConstraints);
}

void addVerifiers(MLIRContext *context) {
  Verifiers verifiers(context);
  verifiers.add<IfRegionOp, CaseRegionOp, WhileRegionOp>(checkControlFlow);
  verifiers.add(checkYield);
  verifiers.add<AvgPoolOp, Conv2DOp, Conv2DBackpropInputOp, Conv3DOp>(checkWindow);
  verifiers.add<BiasAddOp, BiasAddGradOp>(checkChannelsFirst);
  verifiers.add(checkFakeQuant);
  verifiers.add(checkConstant);
  verifiers.add(checkIdentity);
  verifiers.add<ConcatOp, ConcatV2Op>(checkConcat);
  verifiers.add(checkGather);
  verifiers.add(checkScatter);
  verifiers.add<StridedSliceOp, StridedSliceGradOp>(checkStridedSlice);
  verifiers.add<ShapeOp, ShapeNOp>(checkShapes);
  verifiers.add(checkVariableShape);
  verifiers.add<VarHandleOp, TensorListReserveOp, EmptyTensorListOp>(checkHoldsOneType);
  verifiers.add(checkVecPermute);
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
