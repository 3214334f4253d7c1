// Reductions, and what the other ops with a body need to know about theirs.
#include "frontends/stablehlo/lowering.h"
#include "kernels/cast.h"

#include "llvm/ADT/StringExtras.h"

namespace skerry::stablehlo {

using kernels::Reduction;

std::optional<Reduction> findReduction(Region &body) {
  Operation &op = body.front().front(), &end = body.front().back();
  if (body.getNumArguments() != 2 || op.getNextNode() != &end ||
      !llvm::equal(op.getResults(), end.getOperands()) ||
      !std::ranges::is_permutation(llvm::to_vector(op.getOperands()),
                                   llvm::to_vector_of<Value>(body.getArguments())))
    return std::nullopt;
  bool isLogic = dtypeOf(body.getArgument(0)) == DType::Bool;
  if (isa<MaximumOp>(op) || (isLogic && isa<OrOp, AddOp>(op)))
    return Reduction::Maximum;
  if (isa<MinimumOp>(op) || (isLogic && isa<AndOp, MultiplyOp>(op)))
    return Reduction::Minimum;
  if (isa<AddOp, MultiplyOp>(op))
    return isa<AddOp>(op) ? Reduction::Sum : Reduction::Product;
  return std::nullopt;
}

bool isIdentity(Value initial, Reduction reduction) {
  std::optional<Tensor> value = findConstant(initial);
  if (!value || value->count() != 1 || !kernels::isCastable(value->dtype()))
    return false;
  bool isExtreme = reduction == Reduction::Maximum || reduction == Reduction::Minimum;
  if (value->dtype() == DType::Bool)
    return findUniform(value) == (reduction == Reduction::Maximum ? 0.0 : 1.0);
  if (isFloat(initial) && isExtreme)
    return findUniform(value) == (reduction == Reduction::Maximum ? -HUGE_VAL : HUGE_VAL);
  return value->bytes() == kernels::identityOf(reduction, value->dtype()).bytes();
}

static void describe(Value value, Block *body, std::string &text) {
  constexpr size_t kLongest = 1000; // a value may be used twice at each step
  Operation *op = value.getDefiningOp();
  if (std::optional<Tensor> constant = findConstant(value); constant && constant->count() == 1) {
    text += "#" + llvm::toHex(constant->bytes());
  } else if (value.getParentBlock() != body || text.size() > kLongest) {
    text += formatted("?{0}", value.getAsOpaquePointer());
  } else if (!op) {
    text += std::to_string(cast<BlockArgument>(value).getArgNumber());
  } else {
    auto compare = dyn_cast<CompareOp>(op);
    text += compare ? compare.getComparisonDirection() : op->getName().stripDialect();
    for (OpOperand &operand : op->getOpOperands()) {
      text += operand.getOperandNumber() == 0 ? "(" : ",";
      describe(operand.get(), body, text);
    }
    text += ")";
  }
}

std::string describeFormula(Value value) {
  std::string text;
  describe(value, value.getParentBlock(), text);
  return text;
}

Expected<Terms> combine(Region &body, const Terms &left, const Terms &right) {
  Emitter &e = *right.front().emitter;
  Terms arguments = left;
  arguments.append(right);
  Terms results = SKERRY_TRY(applyBody(body, arguments, e));
  if (results.size() != right.size())
    return mismatch();
  for (auto [result, model] : llvm::zip(results, right))
    if (rankOf(result) < rankOf(model)) // it depends on no argument
      result = e.broadcastWith(result, model);
  return results;
}

Expected<std::pair<Terms, Terms>> splitInitials(ValueRange operands, size_t count, Emitter &e) {
  if (operands.size() != 2 * count)
    return mismatch();
  Terms inputs = toTerms(operands.take_front(count), e);
  Terms initials = toTerms(operands.drop_front(count), e);
  for (auto [input, initial] : llvm::zip(inputs, initials))
    if (rankOf(input) != rankOf(inputs.front()) || rankOf(initial) > 0 ||
        dtypeOf(input) != dtypeOf(initial))
      return mismatch();
  return std::pair(inputs, initials);
}

static Term reduceBy(Reduction reduction, Term input, Term axes) {
  Emitter &e = *input.emitter;
  bool isLogic = dtypeOf(input) == DType::Bool;
  switch (reduction) {
  case Reduction::Maximum:
    return isLogic ? e.make<tf::AnyOp>({input, axes}) : e.make<tf::MaxOp>({input, axes});
  case Reduction::Minimum:
    return isLogic ? e.make<tf::AllOp>({input, axes}) : e.make<tf::MinOp>({input, axes});
  case Reduction::Product:
    return e.make<tf::ProdOp>({input, axes});
  default:
    return e.make<tf::SumOp>({input, axes});
  }
}

/// Whether `value` counts 0, 1, 2, ... along `axis`, as an iota was lowered.
static bool countsAlong(Term value, int64_t axis) {
  Value line = skipBroadcast(value);
  ArrayRef<int64_t> shape = shapeOf(line);
  if (std::ssize(shape) != rankOf(value) - axis || shape.front() != shapeOf(value)[axis] ||
      !llvm::all_of(shape.drop_front(), [](int64_t size) { return size == 1; }))
    return false;
  if (std::optional<Ints> numbers = findInts(line))
    return *numbers == axesBetween(0, shape.front());
  while (isa_and_present<tf::ReshapeOp>(line.getDefiningOp()))
    line = line.getDefiningOp()->getOperand(0);
  return tf::isIota(line);
}

/// The maximum or minimum along an axis, and its first position, as JAX writes them.
static std::optional<Terms> matchArgExtreme(ReduceOp op, ArrayRef<int64_t> axes, Emitter &e) {
  Operation &end = op->getRegion(0).front().back();
  if (op->getNumResults() != 2 || end.getNumOperands() != 2 || axes.size() != 1 ||
      !countsAlong(e.term(op.getOperand(1)), axes.front()) || findInt(op.getOperand(3)) != 0 ||
      dtypeOf(op.getOperand(0)) == DType::Bool)
    return std::nullopt;
  Term input = e.term(op.getOperand(0)), axis = e.integer(axes.front());
  for (auto [order, reduction] :
       {std::pair("GT", Reduction::Maximum), {"LT", Reduction::Minimum}}) {
    std::string wins = formatted("or({0}(0,2),NE(0,0))", order);
    if (!isIdentity(op.getOperand(2), reduction) ||
        describeFormula(end.getOperand(0)) != formatted("select({0},0,2)", wins) ||
        describeFormula(end.getOperand(1)) !=
            formatted("select(or({0},and(EQ(0,2),LT(1,3))),1,3)", wins))
      continue;
    Term position = reduction == Reduction::Maximum
                        ? e.make<tf::ArgMaxOp>(DType::I32, {input, axis})
                        : e.make<tf::ArgMinOp>(DType::I32, {input, axis});
    return Terms{reduceBy(reduction, input, axis), e.cast(position, dtypeOf(op.getOperand(1)))};
  }
  return std::nullopt;
}

/// Any body: each round combines the neighbours, and so halves the length.
static Expected<Terms> reduceInPairs(Region &body, Terms values, const Terms &initials,
                                     ArrayRef<int64_t> axes, Emitter &e) {
  std::optional<int64_t> length = checkedElementCount(permuted(shapeOf(values.front()), axes));
  if (!length)
    return fail("it has a body of its own, and an axis of dynamic size\nFix that with --input.");
  for (Term &value : values)
    value = joinAxes(value, axes);
  for (int64_t count = *length; count != 1; count = std::max<int64_t>((count + 1) / 2, 1)) {
    Terms evens, odds;
    for (auto [value, initial] : llvm::zip(values, initials)) {
      Ints edges(2 * rankOf(value), 0);
      edges.front() = count == 0 ? 2 : count % 2; // the initial value is a partner where none is
      Term padded = padEdges(value, edges, e.cast(initial, dtypeOf(value)));
      evens.push_back(e.slice(padded, 0, 0, std::nullopt, 2));
      odds.push_back(e.slice(padded, 0, 1, std::nullopt, 2));
    }
    values = SKERRY_TRY(combine(body, evens, odds));
  }
  for (Term &value : values)
    value = e.squeeze(value, 0);
  return combine(body, initials, values);
}

static Outcome lowerReduce(ReduceOp op, Emitter &e) {
  unsigned count = op->getNumResults();
  auto [inputs, initials] = SKERRY_TRY(splitInitials(op->getOperands(), count, e));
  Ints axes = SKERRY_TRY(readAxes(op, "dimensions", rankOf(inputs.front())));
  llvm::sort(axes);
  Region &body = op->getRegion(0);
  if (std::optional<Reduction> reduction = count == 1 ? findReduction(body) : std::nullopt) {
    Term input = e.cast(inputs.front(), dtypeOf(op.getResult()));
    Term result = checkedElementCount(permuted(shapeOf(input), axes)) == 1
                      ? e.squeeze(input, axes)
                      : reduceBy(*reduction, input, e.integers(axes));
    if (isIdentity(initials.front(), *reduction))
      return result;
    return toOutcome(SKERRY_TRY(combine(body, initials, {result})));
  }
  if (std::optional<Terms> extreme = matchArgExtreme(op, axes, e))
    return toOutcome(*extreme);
  return toOutcome(SKERRY_TRY(reduceInPairs(body, inputs, initials, axes, e)));
}

static Outcome lowerMap(MapOp op, Emitter &e) {
  Terms results = SKERRY_TRY(applyBody(op->getRegion(0), toTerms(op->getOperands(), e), e));
  return results.size() == 1 ? e.broadcastWith(results.front(), op.getOperand(0))
                             : Outcome(mismatch());
}

void addReductionRules(RuleSet &rules) {
  rules.add(lowerReduce);
  rules.add(lowerMap);
}

} // namespace skerry::stablehlo
