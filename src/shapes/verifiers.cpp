#include "shapes/verifiers.h"

#include "dialects/tf/verifiers.h"
#include "shapes/infer.h"

namespace skerry {

using namespace tf;

/// What the op's shape rule makes of the types of its operands, and of those that are constants.
static Expected<ResultShapes> inferFromTypes(TableOp op) {
  SmallVector<Facts, 4> facts;
  for (Value operand : op->getOperands()) {
    std::optional<Tensor> constant =
        kIndexTypes.contains(dtypeOf(operand)) ? findConstant(operand) : std::nullopt;
    facts.push_back(constant ? Facts::of(*constant)
                             : Facts{isRanked(operand) ? std::optional(toDims(shapeOf(operand)))
                                                       : std::nullopt});
  }
  SmallVector<const Facts *, 4> pointers(llvm::make_pointer_range(facts));
  return at("is invalid", inferShapes(op, OperandFacts(op, pointers)));
}

static Error checkOperands(TableOp op) { return inferFromTypes(op).takeError(); }

static Error checkResults(TableOp op) {
  ResultShapes shapes = SKERRY_TRY(inferFromTypes(op));
  for (auto [result, shape] : llvm::zip(op->getResults(), shapes))
    if (shape && isRanked(result) &&
        failed(verifyCompatibleShape(shapeOf(result), toShape(*shape))))
      return fail("gives {0}, but is declared to give {1}", formatShape(toShape(*shape)),
                  formatShape(shapeOf(result)));
  return Error::success();
}

/// XLA takes one update for all indices.
static Error checkScatter(TensorScatterUpdateOp op) {
  return isRanked(op.getUpdates()) && rankOf(op.getUpdates()) == 0 ? Error::success()
                                                                   : checkOperands(op);
}

static Error checkSlice(SliceOp op) {
  return isConstant(op.getBegin()) ? checkResults(op) : checkOperands(op);
}

static Error checkSameBatch(BatchMatMulOp op) {
  if (isRanked(op.getX()) && isRanked(op.getY()))
    for (auto [left, right] :
         llvm::zip(shapeOf(op.getX()).drop_back(2), shapeOf(op.getY()).drop_back(2)))
      SKERRY_TRY(require(!Dim(left).contradicts(right), "does not broadcast its batches"));
  return Error::success();
}

// These three let through what TensorFlow's own IR allows, though its kernels refuse it.

static Error checkReshape(ReshapeOp op) {
  return llvm::is_contained(findInts(op.getShape()).value_or(Ints()), 0) ? Error::success()
                                                                         : checkResults(op);
}

static Error checkConcat(ConcatV2Op op) {
  return findShape(op.getOperand(0)) == Shape() ? Error::success() : checkOperands(op);
}

static Error checkSqueeze(SqueezeOp op) {
  return require(!isRanked(op.getInput()) ||
                     normalizeAxes(op.getSqueezeDims(), rankOf(op.getInput())),
                 "names an axis that its operand lacks");
}

/// Unlike the other checks, this holds for each of the types that is known.
static Error checkBatchToSpace(BatchToSpaceOp op) {
  auto sizesOf = [](Value value, size_t rank) {
    return toDims(findShape(value).value_or(Shape(rank, kDynamicDim)));
  };
  Dims input = sizesOf(op.getInput(), 4), output = sizesOf(op.getResult(), 4);
  std::optional<Ints> crops = findInts(op.getCrops());
  if (!unify(sizesOf(op.getCrops(), 2), Dims{2, 2}) ||
      (crops && (crops->size() != 4 || *llvm::min_element(*crops) < 0)))
    return fail("needs two pairs of crops, and no negative one");
  Dim block = op.getBlockSize(), area = block * block, batch = input[0] / area;
  bool fits = !input[0].contradicts(batch * area) && !output[0].contradicts(batch) &&
              !output[3].contradicts(input[3]);
  for (size_t axis : {1, 2}) {
    Dim whole = input[axis] * block;
    fits &= crops
                ? !output[axis].contradicts(whole - (*crops)[2 * axis - 2] - (*crops)[2 * axis - 1])
                : !whole.isStatic() || output[axis].value() <= whole.value();
  }
  return require(fits, "has a result that does not fit its input and its block size");
}

static Error checkGradientArgs(BroadcastGradientArgsOp op) {
  std::optional<Ints> left = findInts(op.getS0()), right = findInts(op.getS1());
  if (!left || !right)
    return Error::success();
  std::optional<Dims> both = broadcast(toDims(*left), toDims(*right));
  SKERRY_TRY(require(both.has_value(), "needs shapes that broadcast"));
  for (auto [own, result] : {std::pair(*left, op.getR0()), std::pair(*right, op.getR1())}) {
    int64_t reduced =
        *left == *right ? 0 : std::ssize(*both) - std::ssize(own) + llvm::count(own, 1);
    SKERRY_TRY(require(findElementCount(result).value_or(reduced) == reduced,
                       "gives {0} axes to reduce", reduced));
  }
  return Error::success();
}

void registerShapeVerifiers(DialectRegistry &registry) {
  registry.addExtension(+[](MLIRContext *context, TfDialect *) {
    Verifiers verifiers(context);
    verifiers.add<AllOp, AnyOp, BiasAddOp, CumprodOp, CumsumOp, EqualOp, NotEqualOp, GatherV2Op,
                  OneHotOp, PackOp, SelectOp, SelectV2Op, SoftmaxCrossEntropyWithLogitsOp,
                  SparseSoftmaxCrossEntropyWithLogitsOp, SpaceToBatchNDOp, SplitOp, SplitVOp,
                  UnpackOp, UnsortedSegmentMaxOp, UnsortedSegmentMinOp, UnsortedSegmentProdOp,
                  UnsortedSegmentSumOp>(checkOperands);
    verifiers.add<BatchMatMulOp, BatchMatMulV2Op, BitcastOp, Conv2DOp, Conv3DOp, DynamicStitchOp,
                  MatrixBandPartOp, TileOp, TransposeOp>(checkResults);
    verifiers.add(checkSlice);
    verifiers.add(checkScatter);
    verifiers.add(checkSameBatch);
    verifiers.add(checkReshape);
    verifiers.add(checkConcat);
    verifiers.add(checkSqueeze);
    verifiers.add(checkBatchToSpace);
    verifiers.add(checkGradientArgs);
  });
}

} // namespace skerry
