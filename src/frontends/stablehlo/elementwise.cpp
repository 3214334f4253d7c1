// The elementwise ops. Their formulas take operands that broadcast, so they also serve for bodies.
#include "frontends/stablehlo/lowering.h"
#include "kernels/cast.h"

#include "llvm/ADT/StringSwitch.h"

namespace skerry::stablehlo {

constexpr DTypeSet kUnsigned = {DType::U8, DType::U16, DType::U32, DType::U64};

static bool isBool(Value value) { return dtypeOf(value) == DType::Bool; }

/// `number` in the type of `model`, exactly.
static Term integerLike(int64_t number, Term model) {
  DType dtype = kernels::isCastable(dtypeOf(model)) ? dtypeOf(model) : DType::I32;
  return model.emitter->constant(kernels::cast(Tensor::scalar(number), dtype));
}

static DType findSignedType(DType dtype) {
  unsigned bits = bitWidthOf(dtype);
  return bits == 8 ? DType::I8 : bits == 16 ? DType::I16 : bits == 32 ? DType::I32 : DType::I64;
}

Term toTotalOrder(Term value) {
  Emitter &e = *value.emitter;
  Term wide = dtypeOf(value) == DType::F64 ? value : e.cast(value, DType::F32);
  Term bits = e.make<tf::BitcastOp>(findSignedType(dtypeOf(wide)), wide);
  // The bits of a negative float grow with its magnitude.
  Term lowest = integerLike(llvm::minIntN(bitWidthOf(dtypeOf(bits))), bits);
  Term negative = apply<tf::MinimumOp>(bits, -1.0);
  return e.select(apply<tf::LessOp>(bits, 0.0), (lowest - negative) - 1.0, bits);
}

namespace {

struct Call {
  Term operator[](size_t index) const { return operands[index]; }

  Emitter &e;
  ArrayRef<Term> operands;
};

using Formulas = OpFunctions<Outcome, const Call>;

template <typename Op>
Outcome same(TableOp, const Call &x) {
  return x.e.make<Op>(SmallVector<Value>(x.operands.begin(), x.operands.end()));
}

template <typename Op, typename ForBools>
Outcome orForBools(TableOp op, const Call &x) {
  return isBool(x[0]) ? same<ForBools>(op, x) : same<Op>(op, x);
}

/// A softmax takes the maximum with minus infinity, in case its axis is empty.
Outcome lowerMaximum(MaximumOp op, const Call &x) {
  for (size_t side : {0, 1})
    if (rankOf(x[side]) == 0 && isIdentity(x[side], kernels::Reduction::Maximum))
      return x[1 - side];
  return orForBools<tf::MaximumOp, tf::LogicalOrOp>(op, x);
}

/// PyTorch writes each bound of its ReLU6 as a clamp of its own, with the largest float as the
/// other.
Outcome lowerClamp(ClampOp, const Call &x) {
  auto findBound = [](Value bound) {
    return rankOf(bound) == 0 ? findUniform(bound) : std::nullopt;
  };
  auto upper = x[1].getDefiningOp<tf::MinimumOp>();
  auto lower = upper ? upper.getX().getDefiningOp<tf::MaximumOp>() : tf::MaximumOp();
  if (lower && findBound(x[0]) && findBound(x[2]) && findBound(x[0]) <= findBound(lower.getY()) &&
      findBound(x[2]) <= findBound(upper.getY()) && findBound(lower.getY()) <= findBound(x[2]))
    return apply<tf::MinimumOp>(x.e.term(lower.getResult()), x[2]);
  return apply<tf::MinimumOp>(apply<tf::MaximumOp>(x[1], x[0]), x[2]);
}

/// An integer over zero is -1, and leaves itself as the remainder. LiteRT would stop there.
Outcome lowerDivision(TableOp op, const Call &x) {
  bool isRemainder = isa<RemainderOp>(op.getOperation());
  if (!holdsIntegers(x[0]))
    return isRemainder ? same<tf::TruncateModOp>(op, x) : same<tf::RealDivOp>(op, x);
  if (dtypeOf(x[0]) == DType::U32) { // which no kernel divides
    Outcome wide =
        lowerDivision(op, {x.e, {x.e.cast(x[0], DType::I64), x.e.cast(x[1], DType::I64)}});
    return x.e.cast(wide.replacements->front(), DType::U32);
  }
  Term isZero = apply<tf::EqualOp>(x[1], 0.0);
  bool isNeverZero = findUniform(isZero) == 0.0;
  Term divisor = isNeverZero ? x[1] : x.e.select(isZero, integerLike(1, x[1]), x[1]);
  Term result = isRemainder ? apply<tf::TruncateModOp>(x[0], divisor)
                            : apply<tf::TruncateDivOp>(x[0], divisor);
  return isNeverZero ? result
                     : x.e.select(isZero, isRemainder ? x[0] : integerLike(-1, x[0]), result);
}

/// `shifted` where `count` is from 0 to the width of its type, and `otherwise` elsewhere.
Term unlessShiftedOut(Term count, Term shifted, Term otherwise) {
  Term last = integerLike(bitWidthOf(dtypeOf(count)) - 1, count);
  Term isInRange = apply<tf::LessEqualOp>(count, last);
  if (!kUnsigned.contains(dtypeOf(count)))
    isInRange = apply<tf::LogicalAndOp>(isInRange, apply<tf::GreaterEqualOp>(count, 0.0));
  return findUniform(isInRange) == 1.0 ? shifted
                                       : count.emitter->select(isInRange, shifted, otherwise);
}

Term clampCount(Term count) {
  return apply<tf::MinimumOp>(apply<tf::MaximumOp>(count, 0.0),
                              integerLike(bitWidthOf(dtypeOf(count)) - 1, count));
}

Outcome lowerShift(TableOp op, const Call &x) {
  if (!holdsIntegers(x[0]))
    return mismatch();
  Emitter &e = x.e;
  DType dtype = dtypeOf(x[0]);
  Term zero = integerLike(0, x[0]), count = clampCount(x[1]);
  if (isa<ShiftLeftOp>(op.getOperation()))
    return unlessShiftedOut(x[1], apply<tf::LeftShiftOp>(x[0], count), zero);
  if (isa<ShiftRightArithmeticOp>(op.getOperation())) {
    Term counted = unlessShiftedOut(x[1], count, integerLike(bitWidthOf(dtype) - 1, count));
    return e.cast(apply<tf::RightShiftOp>(e.cast(x[0], findSignedType(dtype)),
                                          e.cast(counted, findSignedType(dtype))),
                  dtype);
  }
  Term shifted = apply<tf::RightShiftOp>(x[0], count);
  if (!kUnsigned.contains(dtype)) { // takes off the copies of the sign
    Term top = apply<tf::RightShiftOp>(integerLike(llvm::minIntN(bitWidthOf(dtype)), x[0]), count);
    shifted =
        apply<tf::BitwiseAndOp>(shifted, apply<tf::InvertOp>(apply<tf::LeftShiftOp>(top, 1.0)));
  }
  return unlessShiftedOut(x[1], shifted, zero);
}

Outcome countBits(TableOp op, const Call &x) {
  if (!holdsIntegers(x[0]))
    return mismatch();
  Emitter &e = x.e;
  DType dtype = dtypeOf(x[0]);
  Term places = e.cast(e.range(e.integer(bitWidthOf(dtype))), dtype);
  Term shifted = apply<tf::RightShiftOp>(e.expandDims(x[0], rankOf(x[0])), places);
  Term counted = isa<PopcntOp>(op.getOperation()) ? apply<tf::BitwiseAndOp>(shifted, 1.0)
                                                  : apply<tf::EqualOp>(shifted, 0.0);
  return e.cast(e.make<tf::SumOp>({e.cast(counted, DType::I32), e.integer(rankOf(x[0]))}), dtype);
}

Outcome lowerCompare(CompareOp op, const Call &x) {
  auto type = op->getAttrOfType<StringAttr>("compare_type");
  auto toKey = [&](Term value) {
    if (isBool(value) && !llvm::is_contained({"EQ", "NE"}, op.getComparisonDirection()))
      return x.e.cast(value, DType::I32);
    return isFloat(value) && type && type == "TOTALORDER" ? toTotalOrder(value) : value;
  };
  Formulas::Function compare =
      llvm::StringSwitch<Outcome (*)(TableOp, const Call &)>(op.getComparisonDirection())
          .Case("EQ", same<tf::EqualOp>)
          .Case("NE", same<tf::NotEqualOp>)
          .Case("LT", same<tf::LessOp>)
          .Case("LE", same<tf::LessEqualOp>)
          .Case("GT", same<tf::GreaterOp>)
          .Case("GE", same<tf::GreaterEqualOp>)
          .Default(nullptr);
  return compare ? compare(op, {x.e, {toKey(x[0]), toKey(x[1])}})
                 : Outcome(invalid("comparison_direction"));
}

Outcome lowerConvert(ConvertOp op, const Call &x) {
  DType dtype = dtypeOf(op.getResult());
  if (dtype == DType::Bool && !isBool(x[0]) && !holdsComplex(x[0]))
    return apply<tf::NotEqualOp>(x[0], 0.0);
  return x.e.cast(x[0], dtype);
}

/// Rounds the bits of a float32 to the nearest, ties to even, and flushes what is out of range.
Outcome lowerReducePrecision(ReducePrecisionOp op, const Call &x) {
  constexpr int64_t kExponentBits = 8, kMantissaBits = 23, kBias = 127;
  int64_t exponentBits = op.getExponentBits(), mantissaBits = op.getMantissaBits();
  if (dtypeOf(x[0]) != DType::F32 || exponentBits < 1 || mantissaBits < 0)
    return fail("skerry converts it only for float32\nExport the model in that type.");
  Emitter &e = x.e;
  Term bits = e.make<tf::BitcastOp>(DType::I32, apply<tf::AbsOp>(x[0]));
  if (int64_t dropped = kMantissaBits - mantissaBits; dropped > 0) {
    Term isOdd = apply<tf::BitwiseAndOp>(apply<tf::RightShiftOp>(bits, e.integer(dropped)), 1.0);
    bits = apply<tf::MinimumOp>(bits, e.integer(0xff << kMantissaBits)) + isOdd;
    bits = apply<tf::BitwiseAndOp>(bits + e.integer((1 << (dropped - 1)) - 1),
                                   e.integer(-(1 << dropped)));
  }
  if (exponentBits < kExponentBits) {
    int64_t reach = int64_t{1} << (exponentBits - 1);
    bits = e.select(apply<tf::GreaterEqualOp>(bits, e.integer((kBias + reach) << kMantissaBits)),
                    e.integer(0xff << kMantissaBits), bits);
    bits = e.select(apply<tf::LessOp>(bits, e.integer((kBias - reach + 2) << kMantissaBits)),
                    e.integer(0), bits);
  }
  Term sign =
      apply<tf::BitwiseAndOp>(e.make<tf::BitcastOp>(DType::I32, x[0]), e.integer(INT32_MIN));
  Term rounded = e.make<tf::BitcastOp>(DType::F32, apply<tf::BitwiseXorOp>(bits, sign));
  return e.select(apply<tf::IsNanOp>(x[0]), x[0], rounded);
}

Outcome lowerAbs(AbsOp op, const Call &x) {
  return holdsComplex(x[0]) ? x.e.make<tf::ComplexAbsOp>(dtypeOf(op.getResult()), x[0])
                            : apply<tf::AbsOp>(x[0]);
}

Outcome lowerComplexPart(TableOp op, const Call &x) {
  bool isReal = isa<RealOp>(op.getOperation());
  if (!holdsComplex(x[0]))
    return isReal ? x[0] : apply<tf::ZerosLikeOp>(x[0]);
  DType dtype = dtypeOf(op.getResult());
  return isReal ? x.e.make<tf::RealOp>(dtype, x[0]) : x.e.make<tf::ImagOp>(dtype, x[0]);
}

Outcome roundAwayFromZero(RoundNearestAfzOp, const Call &x) {
  Term size = apply<tf::AbsOp>(x[0]), whole = apply<tf::FloorOp>(size);
  return apply<tf::SignOp>(x[0]) *
         (whole + x.e.cast(apply<tf::GreaterEqualOp>(size - whole, 0.5), dtypeOf(size)));
}

void addFunctions(Formulas &table) {
  table.add<CeilOp>(same<tf::CeilOp>);
  table.add<CosineOp>(same<tf::CosOp>);
  table.add<ExponentialOp>(same<tf::ExpOp>);
  table.add<ExponentialMinusOneOp>(same<tf::Expm1Op>);
  table.add<FloorOp>(same<tf::FloorOp>);
  table.add<IsFiniteOp>(same<tf::IsFiniteOp>);
  table.add<LogOp>(same<tf::LogOp>);
  table.add<LogPlusOneOp>(same<tf::Log1pOp>);
  table.add<LogisticOp>(same<tf::SigmoidOp>);
  table.add<NegateOp>(same<tf::NegOp>);
  table.add<RoundNearestEvenOp>(same<tf::RoundOp>);
  table.add<RsqrtOp>(same<tf::RsqrtOp>);
  table.add<SignOp>(same<tf::SignOp>);
  table.add<SineOp>(same<tf::SinOp>);
  table.add<SqrtOp>(same<tf::SqrtOp>);
  table.add<TanOp, chlo::TanOp>(same<tf::TanOp>);
  table.add<TanhOp>(same<tf::TanhOp>);
  table.add<chlo::AcosOp>(same<tf::AcosOp>);
  table.add<chlo::AcoshOp>(same<tf::AcoshOp>);
  table.add<chlo::AsinOp>(same<tf::AsinOp>);
  table.add<chlo::AsinhOp>(same<tf::AsinhOp>);
  table.add<chlo::AtanOp>(same<tf::AtanOp>);
  table.add<chlo::AtanhOp>(same<tf::AtanhOp>);
  table.add<chlo::BesselI1EOp>(same<tf::BesselI1eOp>);
  table.add<chlo::CoshOp>(same<tf::CoshOp>);
  table.add<chlo::DigammaOp>(same<tf::DigammaOp>);
  table.add<chlo::ErfOp>(same<tf::ErfOp>);
  table.add<chlo::ErfInvOp>(same<tf::ErfinvOp>);
  table.add<chlo::ErfcOp>(same<tf::ErfcOp>);
  table.add<chlo::LgammaOp>(same<tf::LgammaOp>);
  table.add<chlo::SinhOp>(same<tf::SinhOp>);
  table.add<chlo::SquareOp>(same<tf::SquareOp>);
  table.add<CbrtOp>([](TableOp, const Call &x) {
    return apply<tf::SignOp>(x[0]) * apply<tf::PowOp>(apply<tf::AbsOp>(x[0]), 1.0 / 3);
  });
  table.add(roundAwayFromZero);
}

const Formulas &allFormulas() {
  static const Formulas all = [] {
    Formulas table;
    addFunctions(table);
    table.add<AddOp>(orForBools<tf::AddV2Op, tf::LogicalOrOp>);
    table.add<AndOp>(orForBools<tf::BitwiseAndOp, tf::LogicalAndOp>);
    table.add<MinimumOp>(orForBools<tf::MinimumOp, tf::LogicalAndOp>);
    table.add<MultiplyOp>(orForBools<tf::MulOp, tf::LogicalAndOp>);
    table.add<NotOp>(orForBools<tf::InvertOp, tf::LogicalNotOp>);
    table.add<OrOp>(orForBools<tf::BitwiseOrOp, tf::LogicalOrOp>);
    table.add<XorOp>(orForBools<tf::BitwiseXorOp, tf::NotEqualOp>);
    table.add<Atan2Op>(same<tf::Atan2Op>);
    table.add<PowerOp>(same<tf::PowOp>);
    table.add<SubtractOp>(same<tf::SubOp>);
    table.add<SelectOp>([](TableOp, const Call &x) { return x.e.select(x[0], x[1], x[2]); });
    table.add(lowerClamp);
    table.add<ComplexOp>([](TableOp op, const Call &x) {
      return x.e.make<tf::ComplexOp>(dtypeOf(op.getResult()), {x[0], x[1]});
    });
    table.add<DivideOp, RemainderOp>(lowerDivision);
    table.add<ShiftLeftOp, ShiftRightArithmeticOp, ShiftRightLogicalOp>(lowerShift);
    table.add<PopcntOp, CountLeadingZerosOp>(countBits);
    table.add<RealOp, ImagOp>(lowerComplexPart);
    table.add(lowerAbs);
    table.add(lowerCompare);
    table.add(lowerConvert);
    table.add(lowerMaximum);
    table.add(lowerReducePrecision);
    return table;
  }();
  return all;
}

Expected<Term> applyFormula(Operation *op, ArrayRef<Term> operands, Emitter &e) {
  ArrayRef<Formulas::Function> formulas = allFormulas().find(op);
  if (formulas.empty())
    return fail("it has {0} in its body\nUse only elementwise functions there.", op->getName());
  bool isSelect = isa<SelectOp>(op);
  auto types = llvm::map_range(operands.drop_front(isSelect), [](Value x) { return dtypeOf(x); });
  if (!llvm::all_equal(types) || (isSelect && !isBool(operands[0])) ||
      !toDType(op->getResult(0).getType()))
    return mismatch();
  Outcome outcome = formulas.front()(TableOp(op), {e, operands});
  if (!outcome.replacements)
    return llvm::createStringError(outcome.refusal);
  return e.term(outcome.replacements->front());
}

Outcome lowerElementwise(TableOp op, Emitter &e) {
  Terms operands(llvm::map_range(toTerms(op->getOperands(), e), skipBroadcast));
  Term result = SKERRY_TRY(applyFormula(op, operands, e));
  // An operand that is not broadcast gives the result its shape.
  Value shape;
  bool hasFullOperand = false;
  for (auto [given, used] : llvm::zip(op->getOperands(), operands)) {
    if (given != used)
      shape = given.getDefiningOp()->getOperand(1);
    hasFullOperand |= given == used && rankOf(given) == rankOf(op.getResult());
  }
  return shape && !hasFullOperand ? broadcastLazily(result, e.term(shape)) : result;
}

} // namespace

Expected<Terms> applyBody(Region &body, ArrayRef<Term> arguments, Emitter &e, ValueRange wanted) {
  if (body.getNumArguments() != arguments.size())
    return mismatch();
  IRMapping values;
  for (auto [argument, term] : llvm::zip(body.getArguments(), arguments))
    values.map(argument, e.cast(term, dtypeOf(argument)));
  auto lookUp = [&](ValueRange own) {
    return Terms(
        llvm::map_range(own, [&](Value value) { return e.term(values.lookupOrDefault(value)); }));
  };
  for (Operation &op : body.front().without_terminator()) {
    if (op.getNumResults() != 1 || !hasRank(op.getResult(0), 0) ||
        !llvm::all_of(op.getOperands(), isRanked))
      return fail("its body computes on more than scalars\nUse only elementwise functions there.");
    Value result = op.getResult(0);
    if (std::optional<Tensor> constant = findConstant(result))
      values.map(result, e.constant(*constant));
    else if (isa<BroadcastInDimOp, ReshapeOp, tf::IdentityOp>(op) && hasRank(op.getOperand(0), 0))
      values.map(result, lookUp(op.getOperands()).front());
    else if (tf::isTfOp(&op) && (isElementwise(&op) || isa<tf::SelectV2Op, tf::CastOp>(op)))
      values.map(result, e.remake(&op, llvm::to_vector_of<Value>(lookUp(op.getOperands()))));
    else
      values.map(result, SKERRY_TRY(applyFormula(&op, lookUp(op.getOperands()), e)));
  }
  return lookUp(wanted.empty() ? body.front().back().getOperands() : wanted);
}

void addElementwiseRules(RuleSet &rules) {
  for (const OpSpec &spec : llvm::concat<const OpSpec>(kOps, chlo::kOps))
    if (spec.has(OpSpec::Elementwise))
      rules.add(spec, lowerElementwise);
}

} // namespace skerry::stablehlo
