// Holds ops to their shape rules, as far as their rows ask for it.
#include "shapes/verifiers.h"

#include "dialects/tf/verifiers.h"
#include "dialects/tfl/builtin.h"
#include "dialects/tfl/ops.h"
#include "shapes/infer.h"

namespace skerry {

using namespace tf;

using FactsOfOperands = SmallVector<Facts, 4>;

/// What the types of the operands say, with the integer constants, and the ranks that the row
/// implies.
static Expected<FactsOfOperands> collectFacts(TableOp op) {
  Bindings bindings = SKERRY_TRY(Bindings::of(op));
  FactsOfOperands facts;
  for (auto [index, arg] : llvm::enumerate(op.getSpec().operands)) {
    for (Value operand : op.getOperandGroup(index)) {
      Facts &known = facts.emplace_back();
      if (std::optional<Tensor> constant =
              kIndexTypes.contains(dtypeOf(operand)) ? findConstant(operand) : std::nullopt)
        known = Facts::of(*constant);
      else if (std::optional<Shape> shape = bindings.findImpliedShape(arg, operand))
        known.shape = toDims(*shape);
    }
  }
  return facts;
}

static Expected<ResultShapes> applyRule(TableOp op, const FactsOfOperands &facts) {
  SmallVector<const Facts *, 4> pointers(llvm::make_pointer_range(facts));
  return at("is invalid", inferShapesToVerify(op, OperandFacts(op, pointers)));
}

static Error compareResults(TableOp op, const ResultShapes &shapes) {
  for (auto [result, shape] : llvm::zip(op->getResults(), shapes))
    if (shape && isRanked(result) &&
        failed(verifyCompatibleShape(shapeOf(result), toShape(*shape))))
      return fail("gives {0}, but is declared to give {1}", formatShape(toShape(*shape)),
                  formatShape(shapeOf(result)));
  return Error::success();
}

static Error checkOperands(TableOp op) {
  return applyRule(op, SKERRY_TRY(collectFacts(op))).takeError();
}

static Error checkResults(TableOp op) {
  return compareResults(op, SKERRY_TRY(applyRule(op, SKERRY_TRY(collectFacts(op)))));
}

static Error checkBroadcast(TableOp op) {
  // Without this attribute, a comparison of shapes that do not broadcast gives a scalar.
  if (!op.get<bool>("incompatible_shape_error", true))
    return Error::success();
  Dims shape;
  for (Value operand : llvm::make_filter_range(op->getOperands(), isRanked)) {
    std::optional<Dims> both = broadcast(shape, toDims(shapeOf(operand)));
    if (!both)
      return fail("cannot broadcast {0} with {1}", formatShape(toShape(shape)),
                  formatShape(shapeOf(operand)));
    shape = *both;
  }
  // An operand of unknown rank may add axes, and widen those of size 1.
  if (isRanked(op.getResult()) && !llvm::all_of(op->getOperands(), isRanked)) {
    size_t rank = std::max(shape.size(), shapeOf(op.getResult()).size());
    shape = broadcast(shape, Dims(rank, Dim())).value_or(shape);
  }
  return compareResults(op, {shape});
}

/// The check that the row of an op asks for, or null.
static auto findRowCheck(const OpSpec &spec, MLIRContext *context) -> Error (*)(TableOp) {
  if (spec.has(OpSpec::Elementwise))
    return checkBroadcast;
  for (const Constraint &constraint : OpHooks::of(spec.nameIn(context)).constraints)
    if (constraint.kind == Constraint::Kind::Rule)
      return constraint.text == "results" ? checkResults : checkOperands;
  return nullptr;
}

// The ops below need more than their rule or, since TensorFlow's IR allows what its kernels refuse,
// less.

static Error checkSlice(SliceOp op) {
  return isConstant(op.getBegin()) ? checkResults(op) : Error::success();
}

/// The IR does not compare the sizes that a product sums over.
static Error checkProduct(TableOp op) {
  FactsOfOperands facts = SKERRY_TRY(collectFacts(op));
  if (std::optional<Dims> &right = facts[1].shape; right && right->size() >= 2)
    right->rbegin()[op.get<bool>("adj_y") ? 0 : 1] = Dim();
  return compareResults(op, SKERRY_TRY(applyRule(op, facts)));
}

static Error checkSameBatch(BatchMatMulOp op) {
  if (isRanked(op.getX()) && isRanked(op.getY()))
    for (auto [left, right] :
         llvm::zip(shapeOf(op.getX()).drop_back(2), shapeOf(op.getY()).drop_back(2)))
      SKERRY_TRY(require(!Dim(left).contradicts(right), "does not broadcast its batches"));
  return Error::success();
}

static Error checkReshape(TableOp op) {
  std::optional<int64_t> before = findElementCount(op.getOperand(0)),
                         after = findElementCount(op.getResult());
  if (before && after && before != after)
    return fail("turns {0} elements into {1}", *before, *after);
  bool isEmpty = llvm::is_contained(findInts(op.getOperand(1)).value_or(Ints()), 0);
  return isEmpty ? Error::success() : checkResults(op);
}

/// Unlike the other checks, this holds for each of the types that is known.
static Error checkBatchToSpace(BatchToSpaceOp op) {
  auto sizesOf = [](Value value, size_t rank) {
    return toDims(findShape(value).value_or(Shape(rank, kDynamicDim)));
  };
  Dims input = sizesOf(op.getInput(), 4), output = sizesOf(op.getResult(), 4);
  std::optional<Ints> crops = findInts(op.getCrops());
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
    for (const OpSpec &spec : tf::kOps)
      if (auto *check = findRowCheck(spec, context))
        verifiers.add(spec, check);
    verifiers.add(checkSlice);
    verifiers.add<BatchMatMulOp, BatchMatMulV2Op>(checkProduct);
    verifiers.add(checkSameBatch);
    verifiers.add<ReshapeOp>(checkReshape);
    verifiers.add(checkBatchToSpace);
    verifiers.add(checkGradientArgs);
  });
}

Error checkLiteOp(TableOp op) {
  if (!tfl::isTflOp(op))
    return Error::success();
  SKERRY_TRY(tfl::checkOperands(op));
  if (isa<tfl::ReshapeOp>(op.getOperation()))
    return checkReshape(op);
  if (isa<tfl::BatchMatmulOp>(op.getOperation()))
    return checkProduct(op);
  auto *check = findRowCheck(op.getSpec(), op.getContext());
  return check ? check(op) : Error::success();
}

} // namespace skerry
