// What TFLite's kernels demand of their operands, beyond what a row of a table can say.
#include "dialects/table/hooks.h"
#include "dialects/table/op_functions.h"
#include "dialects/tfl/builtin.h"

#include "mlir/Dialect/Quant/IR/QuantTypes.h"

namespace skerry::tfl {

namespace {

/// The size of an axis, which may count from the end; open if that is not known.
int64_t sizeAt(Value value, int64_t axis) {
  std::optional<int64_t> found =
      isRanked(value) ? normalizeAxis(axis, rankOf(value)) : std::nullopt;
  return found ? shapeOf(value)[*found] : kDynamicDim;
}

bool mayEqual(int64_t left, int64_t right) {
  return left == right || left == kDynamicDim || right == kDynamicDim;
}

int64_t rankOrDynamic(Value value) { return isRanked(value) ? rankOf(value) : kDynamicDim; }

int64_t countOrDynamic(Value value) {
  return isRanked(value) ? checkedElementCount(shapeOf(value)).value_or(kDynamicDim) : kDynamicDim;
}

Error expectShape(Value result, ArrayRef<int64_t> shape) {
  return require(!isRanked(result) || succeeded(verifyCompatibleShape(shapeOf(result), shape)),
                 "gives {0}, not {1}", formatShape(shape), describeType(result.getType()));
}

Expected<int64_t> checkAxis(int64_t axis, int64_t rank) {
  if (std::optional<int64_t> found = normalizeAxis(axis, rank))
    return *found;
  return fail("has no axis {0}", axis);
}

/// Values of the type `T` agree, but a float or an integer may stand beside a quantized type.
Error checkTypes(TableOp op, const Builtin &builtin) {
  SmallVector<Type> plain, quantized;
  std::optional<StringRef> misranked;
  forEachValue(op, [&](const ArgSpec &arg, Value value) {
    if (!hasAllowedRank(arg, value))
      misranked = arg.name;
    if (!arg.typeVariable.empty() &&
        !llvm::is_contained({builtin.weights, builtin.bias}, &arg - op.getSpec().operands.data()))
      (isQuantized(dtypeOf(value)) ? quantized : plain).push_back(getElementTypeOrSelf(value));
  });
  if (misranked)
    return fail("has the wrong rank for '{0}'", *misranked);
  return require(llvm::all_equal(plain) && llvm::all_equal(llvm::map_range(quantized, toDType)),
                 "mixes element types");
}

Error checkSameShape(TableOp op) {
  return require(
      succeeded(verifyCompatibleShape(op.getOperand(0).getType(), op.getResult().getType())),
      "changes its operand's shape");
}

Error checkConcatenation(ConcatenationOp op) {
  if (dtypeOf(op.getOutput()) == DType::QI8)
    for (Value part : op.getValues())
      SKERRY_TRY(require(getElementTypeOrSelf(part) == getElementTypeOrSelf(op.getOutput()),
                         "cannot rescale int8"));
  if (!isRanked(op.getOutput()))
    return Error::success();
  Shape common(shapeOf(op.getOutput()));
  common[SKERRY_TRY(checkAxis(op.getAxis(), std::ssize(common)))] = kDynamicDim;
  for (Value part : llvm::make_filter_range(op.getValues(), isRanked)) {
    SKERRY_TRY(require(succeeded(verifyCompatibleShape(shapeOf(part), common)),
                       "joins shapes that do not fit"));
    for (auto [axis, size] : llvm::enumerate(common))
      if (std::cmp_not_equal(axis, fromFront(op.getAxis(), std::ssize(common))))
        size = std::max(size, shapeOf(part)[axis]);
  }
  return Error::success();
}

Error checkPack(PackOp op) {
  SKERRY_TRY(require(op.getValuesCount() == op->getNumOperands() && op.getValuesCount() > 0 &&
                         succeeded(verifyCompatibleShapes(op->getOperandTypes())),
                     "needs 'values_count' operands of one shape"));
  return isRanked(op.getOperand(0))
             ? checkAxis(op.getAxis(), rankOf(op.getOperand(0)) + 1).takeError()
             : Error::success();
}

Error checkUnpack(UnpackOp op) {
  SKERRY_TRY(require(op.getNum() == op->getNumResults(), "needs 'num' results"));
  if (!isRanked(op.getInput()))
    return Error::success();
  Shape shape(shapeOf(op.getInput()));
  shape.erase(shape.begin() + SKERRY_TRY(checkAxis(op.getAxis(), std::ssize(shape))));
  for (Value result : op->getResults())
    SKERRY_TRY(expectShape(result, shape));
  return Error::success();
}

/// `sizes` has one entry for each result, of which one may be -1; or is empty for equal parts.
Error checkParts(TableOp op, Value input, Value axisOperand, std::optional<Ints> sizes) {
  int64_t count = op->getNumResults();
  SKERRY_TRY(
      require(count > 0 && op.get<int64_t>("num_splits") == count, "needs 'num_splits' results"));
  SKERRY_TRY(require(isRanked(axisOperand) && countOrDynamic(axisOperand) == 1, "needs one axis"));
  std::optional<int64_t> given = findInt(axisOperand);
  if (!given || !sizes || !isRanked(input))
    return Error::success();
  Shape shape(shapeOf(input));
  int64_t &size = shape[SKERRY_TRY(checkAxis(*given, std::ssize(shape)))], whole = size;
  if (sizes->empty())
    sizes->assign(count, whole == kDynamicDim ? kDynamicDim : whole / count);
  else if (std::ssize(*sizes) != count || *llvm::min_element(*sizes) < -1 ||
           llvm::count(*sizes, -1) > 1)
    return fail("needs a size for each result, and at most one of -1");
  llvm::replace(*sizes, int64_t{-1},
                whole == kDynamicDim ? kDynamicDim
                                     : std::max<int64_t>(whole - llvm::sum_of(*sizes) - 1, 0));
  SKERRY_TRY(require(whole == kDynamicDim || llvm::sum_of(*sizes) == whole,
                     "has parts that do not add up to its operand"));
  for (auto [result, part] : llvm::zip(op->getResults(), *sizes)) {
    size = part;
    SKERRY_TRY(expectShape(result, shape));
  }
  return Error::success();
}

Error checkSplit(SplitOp op) { return checkParts(op, op.getValue(), op.getSplitDim(), Ints()); }

Error checkSplitV(SplitVOp op) {
  SKERRY_TRY(require(isRanked(op.getSizeSplits()), "needs a list of sizes"));
  return checkParts(op, op.getValue(), op.getSplitDim(), findInts(op.getSizeSplits()));
}

Error checkSlice(SliceOp op) {
  for (Value bound : {op.getBegin(), op.getSize()})
    SKERRY_TRY(require(mayEqual(countOrDynamic(bound), rankOrDynamic(op.getInput())),
                       "needs a begin and a size for each axis"));
  Ints begin = findInts(op.getBegin()).value_or(Ints()),
       sizes = findInts(op.getSize()).value_or(Ints());
  begin.resize(std::max(begin.size(), sizes.size()), 0);
  sizes.resize(begin.size(), -1);
  for (auto [axis, first, size] : llvm::enumerate(begin, sizes))
    if (int64_t whole = sizeAt(op.getInput(), axis);
        first < 0 || size < -1 ||
        (whole != kDynamicDim && std::max<int64_t>(size, 0) > whole - first))
      return fail("reaches outside axis {0}", axis);
  return Error::success();
}

Error checkPad(TableOp op) {
  int64_t pairs = sizeAt(op.getOperand(1), 0);
  return require(mayEqual(pairs, rankOrDynamic(op.getOperand(0))) &&
                     pairs <= Builtin::of(op)->maxRank,
                 "needs a pair of paddings for each axis");
}

Error checkTranspose(TransposeOp op) {
  SKERRY_TRY(require(mayEqual(countOrDynamic(op.getPerm()), rankOrDynamic(op.getInput())),
                     "needs a position for each axis"));
  std::optional<Ints> order = findInts(op.getPerm());
  if (!order)
    return Error::success();
  std::optional<Ints> distinct = normalizeAxes(*order, std::ssize(*order));
  SKERRY_TRY(require(distinct && distinct->size() == order->size(), "needs each axis once"));
  order = fromFront(*order, std::ssize(*order));
  auto before = dyn_cast<quant::UniformQuantizedPerAxisType>(getElementTypeOrSelf(op.getInput()));
  auto after = dyn_cast<quant::UniformQuantizedPerAxisType>(getElementTypeOrSelf(op.getOutput()));
  if (before && after &&
      llvm::find(*order, before.getQuantizedDimension()) - order->begin() !=
          after.getQuantizedDimension())
    return fail("does not take its scales along with their axis");
  return isRanked(op.getInput()) && rankOf(op.getInput()) == std::ssize(*order)
             ? expectShape(op.getOutput(), permuted(shapeOf(op.getInput()), *order))
             : Error::success();
}

Error checkGather(GatherOp op) {
  return require(dtypeOf(op.getParams()) != DType::String ||
                     mayEqual(rankOrDynamic(op.getParams()), 1),
                 "takes strings only from a vector");
}

Error checkFullyConnected(FullyConnectedOp op) {
  int64_t inputs = sizeAt(op.getFilter(), 1), outputs = sizeAt(op.getFilter(), 0),
          count = countOrDynamic(op.getInput());
  if (!isStatic({inputs, outputs, count}) || inputs == 0 || op->getNumResults() == 0)
    return Error::success();
  return require(count % inputs == 0 &&
                     mayEqual(countOrDynamic(op.getResult()),
                              llvm::SaturatingMultiply<uint64_t>(count / inputs, outputs)),
                 "has an input or a result that does not fit its filter");
}

Error checkTransposeConv(TransposeConvOp op) {
  std::optional<Ints> shape = findInts(op.getOutputShape());
  return shape ? expectShape(op.getOutput(), *shape) : Error::success();
}

Error checkConv3D(TableOp op) {
  bool isTransposed = isa<Conv3DTransposeOp>(op.getOperation());
  Value input = op.getOperand(isTransposed ? 2 : 0), filter = op.getOperand(1),
        bias = op->getOperands().back();
  return require(mayEqual(sizeAt(input, 4), sizeAt(filter, isTransposed ? 4 : 3)) &&
                     mayEqual(countOrDynamic(bias), sizeAt(filter, isTransposed ? 3 : 4)),
                 "has channels that do not fit its filter");
}

Error checkSuppression(TableOp op) {
  return require(mayEqual(sizeAt(op.getOperand(0), 1), 4), "needs boxes of 4 numbers");
}

template <typename Op>
Error checkLstm(Op op) {
  if (isOmitted(op.getProjectionWeights()) && !isOmitted(op.getProjectionBias()))
    return fail("has a projection's bias without its weights");
  if (auto kernel = op.template get<LstmKernelTypeAttr>("kernel_type");
      kernel && kernel.getKind() != "FULL")
    return fail("needs the kernel FULL");
  int64_t cells = sizeAt(op.getInputToOutputWeights(), 0);
  bool fits = mayEqual(sizeAt(op.getInput(), -1), sizeAt(op.getInputToOutputWeights(), 1));
  for (Value coefficients : op->getOperands().take_back(4))
    fits &= mayEqual(countOrDynamic(coefficients), cells);
  return require(fits, "has weights that do not fit its input or its cells");
}

Error checkReshape(ReshapeOp op) {
  return require(!isRanked(op.getShape()) || rankOf(op.getShape()) <= 1,
                 "needs a vector as its shape");
}

Error checkLoop(WhileOp op) {
  Region &condition = op->getRegion(0), &body = op->getRegion(1);
  auto fit = [](Type one, Type other) {
    return toDType(one) == toDType(other) && succeeded(verifyCompatibleShape(one, other));
  };
  return require(op->getNumOperands() == op->getNumResults() &&
                     llvm::equal(condition.getArgumentTypes(), body.getArgumentTypes(), fit),
                 "needs a result for each operand, and the same arguments in both regions");
}

struct Checks : OpFunctions<Error, const Builtin> {
  template <typename Op>
  void on(Error (*check)(Op)) {
    add<Op>([check](TableOp op, const Builtin &) { return check(Op(op.getOperation())); });
  }

  template <typename... Ops>
  void onEach(Error (*check)(TableOp)) {
    add<Ops...>([check](TableOp op, const Builtin &) { return check(op); });
  }

  Checks() {
    onEach<RealOp, ImagOp, ComplexAbsOp, PreluOp>(checkSameShape);
    onEach<PadOp, Padv2Op>(checkPad);
    onEach<Conv3DOp, Conv3DTransposeOp>(checkConv3D);
    onEach<NonMaxSuppressionV4Op, NonMaxSuppressionV5Op>(checkSuppression);
    on(checkConcatenation);
    on(checkPack);
    on(checkUnpack);
    on(checkSplit);
    on(checkSplitV);
    on(checkSlice);
    on(checkReshape);
    on(checkTranspose);
    on(checkGather);
    on(checkLoop);
    on(checkFullyConnected);
    on(checkTransposeConv);
    on(checkLstm<LstmOp>);
    on(checkLstm<UnidirectionalSequenceLstmOp>);
  }
};

} // namespace

Error checkOperands(TableOp op) {
  static const Checks checks;
  const Builtin *builtin = Builtin::of(op);
  if (!builtin)
    return Error::success();
  SKERRY_TRY(checkTypes(op, *builtin));
  for (const Checks::Function &check : checks.find(op))
    SKERRY_TRY(check(op, *builtin));
  return Error::success();
}

} // namespace skerry::tfl
